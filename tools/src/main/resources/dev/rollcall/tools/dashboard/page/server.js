// Calls to the `rollcall dashboard` process that serves this page.

import { redraw, set } from "./redraw.js";
import { newId } from "./words.js";

const KEY = "rollcall-key";
const SLOWEST_MS = 15_000;
const feeds = new Map();

/** "open"; "stopped" while the process does not answer; "locked" while it does not let us in. */
export const link = { state: "open" };

/** Trades the address's token for the key. Unlike a cookie, storage is not shared with other ports. */
export async function enter() {
  const token = location.hash.match(/^#token=(\w+)/)?.[1];
  if (!token) return;
  history.replaceState(null, "", "/");
  // If the link is spent, this browser may be the one that spent it, and still hold the key.
  const granted = await call("enter", { token }).catch(() => null);
  if (granted) localStorage.setItem(KEY, granted.key);
  link.state = "open";
  refresh();
}

/** Resolves to the result, or rejects with a problem document. */
export async function call(name, request = {}) {
  let response;
  let answer;
  try {
    response = await fetch(`/api/${name}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${localStorage.getItem(KEY)}` },
      body: JSON.stringify(request),
    });
    answer = await (response.headers.has("Content-Disposition")
      ? response.blob()
      : response.json());
  } catch {
    link.state = "stopped";
    throw { code: "STOPPED", detail: "The dashboard is not running." };
  }
  link.state = answer.code === "LOGIN_REQUIRED" ? "locked" : "open";
  if (!response.ok) throw answer;
  return answer;
}

/** Makes a change for a view, whose state shows it as `busy`, or its `problem`. */
export async function act(state, name, request) {
  if (state.busy) return null;
  set(state, { busy: true, problem: null });
  try {
    return await call(name, request);
  } catch (problem) {
    state.problem = problem;
    return null;
  } finally {
    set(state, { busy: false });
    refresh();
  }
}

/** As `act`, under the form's id, so that another try after a lost answer posts nothing new. */
export async function postOnce(form, name, request) {
  const posted = await act(form, name, { id: form.id, ...request });
  if (form.problem?.code === "NAME_TAKEN") {
    const detail = "Your earlier wording was posted after all. Post again to add this one too.";
    set(form, { id: newId(), problem: { detail } });
  }
  return posted;
}

/**
 * A call's latest `value` and `problem`, kept fresh for as long as each drawing asks for it.
 * The value stays while the request changes, unless its `subject` does; `answered` is its request.
 */
export function watch(name, request = {}, { subject = "", everyMs = 1000 } = {}) {
  const id = `${name} ${subject}`;
  const feed = feeds.get(id) ?? { name, everyMs, round: 0, tookMs: 0 };
  feeds.set(id, feed);
  feed.watched = true;
  if (JSON.stringify(request) !== JSON.stringify(feed.request)) {
    feed.request = structuredClone(request);
    poll(feed);
  }
  return feed;
}

/** Ends the feeds that the drawing did not ask for. */
export function dropUnwatched() {
  for (const [id, feed] of feeds) {
    if (!feed.watched) {
      cancel(feed);
      feeds.delete(id);
    }
    feed.watched = false;
  }
}

export function refresh() {
  for (const feed of feeds.values()) {
    if (feed.asking) feed.outdated = true;
    else poll(feed);
  }
}

function cancel(feed) {
  clearTimeout(feed.timer);
  return ++feed.round;
}

async function poll(feed) {
  const round = cancel(feed);
  const asked = performance.now();
  Object.assign(feed, { asking: true, outdated: false });
  const outcome = await call(feed.name, feed.request).then(
    (value) => ({ value, problem: null, at: Date.now(), answered: feed.request }),
    (problem) => ({ problem }),
  );
  if (round !== feed.round) return;
  Object.assign(feed, outcome, { asking: false });
  // A call that costs more is made less often, so that a large roster or a slow line is spared.
  // One slow answer alone, such as the first, says little about the next.
  const tookMs = performance.now() - asked;
  const pause = Math.max(feed.everyMs, feed.problem ? 0 : 10 * Math.min(tookMs, feed.tookMs));
  feed.tookMs = tookMs;
  const delay = document.hidden ? SLOWEST_MS : Math.min(pause, SLOWEST_MS);
  feed.timer = setTimeout(() => poll(feed), feed.outdated ? 0 : delay);
  redraw();
}
