// The box to write in. A message goes to exactly the address that stands beside it.

import { h } from "../dom.js";
import { complaint, icon } from "../parts.js";
import { bind, set } from "../redraw.js";
import { act } from "../server.js";
import { ago, isPersons, sessionOf, shortId } from "../words.js";

/** As this tab left it, so that a reload loses nothing. Unless told, it is for the person. */
export const draftFor = ({ id, peer }) => ({
  text: "",
  session: peer === "self" ? "" : "person",
  replyTo: null,
  ...JSON.parse(sessionStorage.getItem(`draft ${id}`)),
});

export const focusBox = () => queueMicrotask(() => document.querySelector("textarea")?.focus());

/** `sessions` are the peer's on the roll, and `current` says whether that is up to date. */
export function composer(draft, conversation, { sessions, current }) {
  const { id, title } = conversation;
  const { text, session, replyTo } = draft;
  sessionStorage.setItem(`draft ${id}`, JSON.stringify({ text, session, replyTo }));
  const inProject = id.includes("/");
  const to = inProject ? id : session && `${id}#${session}`;
  const ready = Boolean(to && text.trim() && !draft.busy);
  const submit = (event) => {
    event.preventDefault();
    if (ready) send(draft, to);
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
    if (event.key === "Escape") set(draft, { replyTo: null });
  };
  const outlook = inProject
    ? `Goes to ${title}${id.includes("/@") ? ", where they wrote from" : ", an agent"}.`
    : destination(conversation, session, sessions, current);
  return h(
    "form.composer",
    { onsubmit: submit, "aria-busy": Boolean(draft.busy) },
    complaint(draft.problem),
    h("p.muted.outlook", { role: "status" }, draft.busy ? "Sending…" : outlook),
    h(
      "div.card",
      replyTo && replying(draft),
      h("textarea", {
        rows: 2,
        dir: "auto",
        placeholder: `Write to ${title}`,
        "aria-label": "Message",
        onkeydown,
        ...bind(draft, "text"),
      }),
      h(
        "div.controls",
        inProject ? h("span.recipient") : recipient(draft, conversation, sessions),
        h("span.muted.keys", "Shift+Enter for a new line"),
        h(
          "button.primary.square",
          { "aria-label": "Send", disabled: !ready },
          icon(draft.busy ? "clock" : "send"),
        ),
      ),
    ),
  );
}

async function send(draft, to) {
  const { text, replyTo } = draft;
  if (await act(draft, "send", { to, text, reply_to: replyTo?.id })) {
    // The person may have typed on meanwhile.
    const rest = draft.text.startsWith(text) ? draft.text.slice(text.length) : draft.text;
    set(draft, { text: rest, replyTo: draft.replyTo === replyTo ? null : draft.replyTo });
    document.querySelector(".scroller")?.scrollTo(0, 0);
  }
}

/** What follows the reply goes to the same place. */
export function replyTo(draft, { id, from, text }) {
  set(draft, {
    replyTo: { id, text: text.slice(0, 200) },
    session: sessionOf(from),
    problem: null,
  });
  focusBox();
}

/** A reply is for the session that wrote, so it ends with the choice of another. */
export const choose = (draft, session) => set(draft, { session, replyTo: null, problem: null });

function destination({ title, peer }, id, sessions, current) {
  if (!id) return "Choose which of your sessions it is for.";
  if (isPersons(id))
    return `Goes to ${peer === "self" ? "you" : title} in person. No agent reads it.`;
  const goes = `Goes to the session ${shortId(id)}`;
  if (!current) return `${goes}, once a relay answers.`;
  const session = sessions.find(({ session_id }) => session_id === id);
  if (!session) return `${goes}, which is not listed. It waits until that looks for mail.`;
  return {
    live: `${goes}, which is live.`,
    away: `${goes}, last heard from ${ago(session.age_ms)}. It waits for it.`,
    stale: `${goes}, last heard from ${ago(session.age_ms)}. It may never come back.`,
  }[session.presence];
}

function recipient(draft, { title, peer }, sessions) {
  const labels = new Map([
    peer === "self" ? ["", "Choose a session"] : ["person", `${title}, in person`],
    ...sessions
      .toSorted((a, b) => (a.session_id < b.session_id ? -1 : 1))
      .map(({ session_id: id, presence, summary }) => [
        id,
        [shortId(id), presence, summary.slice(0, 60)].filter(Boolean).join(" · "),
      ]),
  ]);
  // A choice stands when its session leaves the roll, so that mail never goes elsewhere unasked.
  if (!labels.has(draft.session)) {
    const kind = isPersons(draft.session) ? "in person" : "not listed";
    labels.set(draft.session, `${shortId(draft.session)} · ${kind}`);
  }
  return h(
    "label.recipient.muted",
    "To",
    h(
      "select",
      { value: draft.session, oninput: ({ target }) => choose(draft, target.value) },
      [...labels].map(([id, label]) => h("option", { key: id, value: id }, label)),
    ),
  );
}

const replying = (draft) =>
  h(
    "div.replying.muted",
    h("span.name", `Replying to: ${draft.replyTo.text}`),
    h("button.link", { type: "button", onclick: () => set(draft, { replyTo: null }) }, "Cancel"),
  );
