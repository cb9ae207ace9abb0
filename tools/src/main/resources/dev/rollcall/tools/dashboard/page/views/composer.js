// The box to write in.

import { h } from "../dom.js";
import { complaint, icon } from "../parts.js";
import { bind, set } from "../redraw.js";
import { act } from "../server.js";
import { ago, sessionOf, shortId } from "../words.js";

export const newDraft = () => ({ text: "", session: "", replyTo: null, sent: null });

export function composer(draft, id, name, sessions) {
  const submit = (event) => {
    event.preventDefault();
    send(draft, id);
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
    if (event.key === "Escape") set(draft, { replyTo: null });
  };
  return h(
    "form.composer",
    { onsubmit: submit },
    complaint(explained(draft.problem)),
    h("p.muted.outlook", { role: "status" }, draft.sent && outlook(draft.sent)),
    h(
      "div.card",
      h("textarea", {
        rows: 2,
        dir: "auto",
        placeholder: `Write to ${name}`,
        "aria-label": "Message",
        onkeydown,
        ...bind(draft, "text"),
      }),
      h(
        "div.controls",
        draft.replyTo
          ? replying(draft)
          : id.includes("/")
            ? h("span.recipient")
            : recipient(draft, sessions),
        h("span.muted.keys", "Shift+Enter for a new line"),
        h(
          "button.primary.square",
          { "aria-label": "Send", disabled: !draft.text.trim() },
          icon("send"),
        ),
      ),
    ),
  );
}

async function send(draft, id) {
  const { text, session, replyTo } = draft;
  if (!text.trim()) return;
  draft.sent = null;
  const to = session && !replyTo ? `${id}#${session}` : id;
  const sent = await act(draft, "send", { to, text, reply_to: replyTo?.id });
  if (sent) {
    // The person may have typed on meanwhile.
    const rest = draft.text.startsWith(text) ? draft.text.slice(text.length) : draft.text;
    set(draft, { text: rest, replyTo: null, sent });
    document.querySelector(".scroller")?.scrollTo(0, 0);
  }
}

/** The command line's advice names flags; here there is a list to choose from. */
const explained = (problem) =>
  problem?.code === "AMBIGUOUS_SESSION"
    ? { detail: "Several of their sessions could be meant. Choose one below, and send again." }
    : problem;

function outlook({ to, status, presence, age_ms, live_sibling }) {
  const session = shortId(sessionOf(to));
  if (status === "pending") return "No relay has it yet. It is kept, and sent when one answers.";
  const sibling = live_sibling ? ` ${shortId(live_sibling)} is live.` : "";
  return {
    away: `${session} was last heard from ${ago(age_ms)}. The message waits for it.${sibling}`,
    stale: `${session} was last heard from ${ago(age_ms)}, and may never come back.${sibling}`,
    unlisted: `${session} is not listed. The message waits until it looks for mail.${sibling}`,
  }[presence];
}

function recipient(draft, sessions) {
  const labels = new Map(
    sessions
      .toSorted((a, b) => (a.session_id < b.session_id ? -1 : 1))
      .map(({ session_id: id, presence, summary }) => [
        id,
        [shortId(id), presence, summary.slice(0, 60)].filter(Boolean).join(" · "),
      ]),
  );
  // A choice stands when its session leaves the roll, so that mail never goes elsewhere unasked.
  if (draft.session && !labels.has(draft.session)) {
    labels.set(draft.session, `${shortId(draft.session)} · not listed`);
  }
  return h(
    "label.recipient.muted",
    "To",
    h(
      "select",
      bind(draft, "session"),
      h("option", { value: "" }, "Let Rollcall choose"),
      [...labels].map(([id, label]) => h("option", { key: id, value: id }, label)),
    ),
  );
}

const replying = (draft) =>
  h(
    "div.recipient.muted",
    h(
      "span.name",
      `Replying to ${shortId(sessionOf(draft.replyTo.from))}: ${draft.replyTo.text.slice(0, 200)}`,
    ),
    h("button.link", { type: "button", onclick: () => set(draft, { replyTo: null }) }, "Cancel"),
  );
