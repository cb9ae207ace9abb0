// A project's pins, broadcasts and reservations.

import { h } from "../dom.js";
import { complaint, panel, tag } from "../parts.js";
import { bind, set } from "../redraw.js";
import { act } from "../server.js";
import { age, newId, since } from "../words.js";
import { attachments } from "./files.js";
import { items, newListing, nothing, pending } from "./listing.js";

const blank = () => ({ id: newId(), text: "", pin: false, urgent: false });

export const newRoom = () => ({ listing: newListing(), whole: [], draft: blank() });

export function broadcastsPanel(project, feed, room, words) {
  if (!feed.value) return panel("Broadcasts", null, pending(feed));
  const rows = feed.value.shown.map((each) => broadcast(project, each, room));
  return panel(
    "Broadcasts",
    null,
    form(project, room.draft),
    rows.length > 0
      ? items("Pins and broadcasts", room.listing, feed.value.more, rows)
      : words && nothing("No broadcast matches."),
  );
}

function form(project, draft) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const { id, text, pin, urgent } = draft;
    if (await act(draft, "project/broadcast", { project, id, text, pin, urgent })) {
      set(draft, blank());
    } else if (draft.problem?.code === "NAME_TAKEN") {
      const detail = "Your earlier wording was sent after all. Send again to add this one too.";
      set(draft, { id: newId(), problem: { detail } });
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

function broadcast(project, each, room) {
  const { id, from, text, ts, pinned, urgent, cap, shortened } = each;
  const unpin = () => act(room.draft, "project/unpin", { project, id });
  const showAll = () => set(room, { whole: [...room.whole, id] });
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

export function reservationsPanel(feed, listing, words) {
  if (!feed.value) return panel("Reservations", null, pending(feed));
  const { shown, more } = feed.value;
  return panel(
    "Reservations",
    null,
    shown.length > 0
      ? items("Reservations", listing, more, shown.map(reservation))
      : nothing(words ? "No reservation matches." : "No agent has reserved a file."),
  );
}

const reservation = ({ agent, pattern, reason, expires, edit }) =>
  h(
    "li.item",
    h(
      "div.line",
      h("code.name", { title: pattern }, pattern),
      h("span.muted.when", `${age(expires - Date.now())} left`),
    ),
    h(
      "p.muted.clamped",
      h("strong", agent),
      edit ? " has just edited it" : reason && `: ${reason}`,
    ),
  );
