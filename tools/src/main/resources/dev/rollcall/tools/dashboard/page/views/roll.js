// Who is live, away and stale, by identity. Only the rows near the window are in the document.

import { h } from "../dom.js";
import { avatar, awaiting, dot, empty, heading, icon, longName, searchBox, tag } from "../parts.js";
import { redraw, set } from "../redraw.js";
import { ago, count, shortId, time } from "../words.js";
import { sessionDialog, showSession } from "./session.js";

const STATES = {
  live: "Heard from in the last 90 seconds",
  away: "Asleep, cut off or crashed",
  stale: "Silent for a day or more",
};
const STEP_ROWS = 10;

const state = { words: "", only: null, first: 0 };
let listing = {};

export function rollView({ roll }) {
  if (!roll.value) return [heading("Roll", "Who is there."), awaiting(roll, "the roll")];
  const { rows, totals, sessions } = list(roll.value);
  const about = roll.problem
    ? `As it was at ${time(roll.at)}.`
    : `${count(sessions, "session")} on ${count(roll.value.identities.length, "machine")}.`;
  const { dropped } = roll.value;
  return [
    heading(
      "Roll",
      [about, dropped > 0 && ` Left out: ${count(dropped, "announcement")} with a bad signature.`],
      searchBox(state, "Search the roll"),
    ),
    h(
      "div.tiles",
      { class: roll.problem && "outdated" },
      Object.keys(STATES).map((name) => tile(name, totals[name], sessions)),
    ),
    rows.length > 0 ? windowOn(rows, roll) : nobody(sessions),
    sessionDialog(roll),
  ];
}

/** Filters once for each answer and search, and not for each step of scrolling. */
function list(roll) {
  if (listing.roll === roll && listing.words === state.words && listing.only === state.only) {
    return listing;
  }
  const words = state.words.toLowerCase().split(/\s+/);
  const totals = { live: 0, away: 0, stale: 0 };
  const ownFirst = roll.identities.toSorted((a, b) => (b.peer === "self") - (a.peer === "self"));
  const rows = ownFirst.flatMap((identity) => {
    for (const { presence } of identity.sessions) totals[presence]++;
    const shown = identity.sessions
      .filter((session) => (state.only ?? session.presence) === session.presence)
      .filter((session) => matches(identity, session, words))
      .sort(steadily);
    return shown.length > 0
      ? [{ identity }, ...shown.map((session) => ({ identity, session }))]
      : [];
  });
  listing = { roll, ...state, rows, totals, sessions: totals.live + totals.away + totals.stale };
  return listing;
}

function matches({ name, peer, key }, { session_id, summary, cwd, branch, host }, words) {
  const addresses = [name, peer].filter(Boolean).map((each) => `${each}#${session_id}`);
  const text = [...addresses, summary, cwd, branch, host].join(" ").toLowerCase();
  return words.every((word) => text.includes(word) || (word.length > 3 && key.startsWith(word)));
}

/** Live sessions go by id, or they would trade places with every heartbeat. */
function steadily(a, b) {
  if (a.presence === "live" && b.presence === "live") return a.session_id < b.session_id ? -1 : 1;
  return a.age_ms - b.age_ms;
}

const tile = (name, number, all) =>
  h(
    "button.tile",
    {
      class: name,
      vars: { share: number / Math.max(all, 1) },
      "aria-pressed": state.only === name,
      onclick: () => set(state, { only: state.only === name ? null : name }),
    },
    h("span.label", h("span.dot", { class: name }), name),
    h("strong", number.toLocaleString()),
    h("span.muted", STATES[name]),
  );

const nobody = (sessions) =>
  sessions > 0
    ? empty("search", "No session matches", "Names, folders, branches and summaries are searched.")
    : empty(
        "roll",
        "Nobody is here yet",
        "An agent is listed while it runs. Set up its host, or try it from a terminal.",
        "rollcall install claude",
        "rollcall listen",
      );

/** The rows to draw. They change in steps, so that most frames of scrolling draw nothing. */
function nearRows() {
  const height = Number.parseFloat(getComputedStyle(document.body).getPropertyValue("--row"));
  const fitting = Math.ceil(innerHeight / height);
  const scrolled = -(document.querySelector(".rows")?.getBoundingClientRect().top ?? 0) / height;
  const steps = Math.floor(Math.min(scrolled, listing.rows.length - fitting) / STEP_ROWS);
  return { first: Math.max(0, steps - 1) * STEP_ROWS, length: fitting + 3 * STEP_ROWS };
}

function followScrolling() {
  if (document.querySelector(".rows") && nearRows().first !== state.first) redraw();
}

addEventListener("scroll", followScrolling);
addEventListener("resize", redraw);

function windowOn(rows, roll) {
  const { first, length } = nearRows();
  const near = rows.slice(first, first + length);
  state.first = first;
  return h(
    "ul.rows.card",
    { class: roll.problem && "outdated", vars: { rows: rows.length, first } },
    near.map(({ identity, session }, place) =>
      h(
        "li",
        {
          key: `${identity.key}#${session?.session_id ?? ""}`,
          "aria-setsize": rows.length,
          "aria-posinset": first + place + 1,
        },
        session ? sessionRow(identity, session, Date.now() - roll.at) : identityRow(identity),
      ),
    ),
  );
}

function identityRow({ key, name, peer, sessions }) {
  const shown = peer && peer !== "self" ? peer : name;
  return h(
    "div.identity",
    avatar(shown, key),
    h("h2.name", shown),
    peer === "self" && tag("this machine", "accent"),
    !peer && tag("not paired", "away"),
    h("code.muted", { title: key }, key.slice(0, 8)),
    h("span.muted.total", count(sessions.length, "session")),
    peer
      ? h("a.button.quiet", { href: `#/mail/${key}`, "aria-label": `Write to ${shown}` }, "Write")
      : h(
          "a.button.quiet",
          { href: `#/pairing/${key}`, "aria-label": `Pair with ${shown}` },
          "Pair",
        ),
  );
}

const sessionRow = (identity, session, elapsedMs) =>
  h(
    "button.session",
    { onclick: () => showSession(identity.key, session.session_id) },
    dot(session.presence),
    h("code.name.id", longName(shortId(session.session_id))),
    h("span.name.summary", { class: !session.summary && "muted" }, session.summary || "No summary"),
    h(
      "span.place.muted",
      h("span.name.folder", { title: session.cwd }, h("bdi", session.cwd)),
      session.branch && h("span.branch", icon("branch"), h("span.name", session.branch)),
    ),
    h("span.host", session.host && tag(session.host)),
    h("span.muted.age", ago(session.age_ms + elapsedMs)),
  );
