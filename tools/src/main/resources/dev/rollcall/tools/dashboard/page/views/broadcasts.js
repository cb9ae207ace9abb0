// A project's pins and broadcasts.

import { h } from "../dom.js";
import { complaint, panel, tag } from "../parts.js";
import { bind, set } from "../redraw.js";
import { act, postOnce } from "../server.js";
import { newId, since } from "../words.js";
import { attachments } from "./files.js";
import { items, newListing, nothing, pending } from "./listing.js";

const blank = () => ({ id: newId(), text: "", pin: false, urgent: false });

export const newBroadcasts = () => ({ listing: newListing(), whole: [], draft: blank() });

export function broadcastsPanel(project, feed, state, words) {
  if (!feed.value) return panel("Broadcasts", null, pending(feed));
  const rows = feed.value.shown.map((each) => broadcast(project, each, state));
  return panel(
    "Broadcasts",
    null,
    form(project, state.draft),
    rows.length > 0
      ? items("Pins and broadcasts", state.listing, feed.value.more, rows)
      : words && nothing("No broadcast matches."),
  );
}

function form(project, draft) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const { text, pin, urgent } = draft;
    if (await postOnce(draft, "project/broadcast", { project, text, pin, urgent })) {
      set(draft, blank());
    }
  };
  const option = (field, label, title) =>
    h(
      "button.toggle",
      {
        type: "button",
        title,
        "aria-pressed": draft[field],
        onclick: () => set(draft, { [field]: !draft[field] }),
      },
      label,
    );
  return h(
    "form.stack.announcing",
    { onsubmit },
    h(
      "label.field",
      h("textarea", {
        rows: 2,
        dir: "auto",
        "aria-label": "Broadcast",
        placeholder: "Tell every agent",
        ...bind(draft, "text"),
      }),
    ),
    complaint(draft.problem),
    h(
      "div.line.wrapping",
      option("pin", "Pin", "It stays, and reaches those who join later"),
      option("urgent", "Urgent", "It wakes every agent"),
      h("span.muted.when", draft.urgent ? "Wakes every agent" : "Wakes nobody"),
      h("button", { disabled: Boolean(draft.busy) || !draft.text.trim() }, "Broadcast"),
    ),
  );
}

function broadcast(project, each, state) {
  const { id, from, text, ts, pinned, urgent, cap, shortened } = each;
  const unpin = () => act(state.draft, "project/unpin", { project, id });
  const showAll = () => set(state, { whole: [...state.whole, id] });
  return h(
    "li.item.broadcast",
    { key: id },
    h(
      "div.line",
      h("strong.name", from),
      pinned && tag("pinned", "accent"),
      urgent && tag("urgent", "high"),
      cap && tag(`for ${cap}`),
      h("span.muted.when", since(ts)),
      pinned && h("button.link", { onclick: unpin }, "Unpin"),
    ),
    h("p.written", { dir: "auto" }, text),
    shortened && h("div", h("button.link", { onclick: showAll }, "Show all")),
    attachments(each.attachments, { id, project }),
  );
}
