// A list that may be thousands long. Only its start is fetched and drawn.

import { h } from "../dom.js";
import { advice, choice } from "../parts.js";
import { set } from "../redraw.js";

const PAGE = 50;

export const newListing = () => ({ state: null, limit: PAGE });

/** Offers the states that something is in, and the chosen one. */
export function stateChoice(listing, states, counts = {}) {
  const all = Object.values(counts).reduce((sum, each) => sum + each, 0);
  const option = (state, name, number = 0) => ({
    key: name,
    label: [name, h("span.number", number.toLocaleString())],
    chosen: listing.state === state,
    choose: () => set(listing, { state, limit: PAGE }),
  });
  const offered = states.filter((state) => counts[state] || state === listing.state);
  return (
    offered.length > 0 &&
    choice([
      option(null, "all", all),
      ...offered.map((state) => option(state, state, counts[state])),
    ])
  );
}

export const items = (label, listing, more, rows) =>
  h(
    "ul.items",
    { key: listing.state ?? "all", tabindex: 0, "aria-label": label },
    rows,
    more &&
      h("li.more", h("button.link", { onclick: (event) => showMore(event, listing) }, "Show more")),
  );

/** The button moves past the new rows, so the focus goes to the row before them. */
function showMore({ target }, listing) {
  const last = target.closest("li").previousElementSibling;
  (last.querySelector("a, button") ?? last.parentElement).focus({ preventScroll: true });
  set(listing, { limit: listing.limit + PAGE });
}

export const nothing = (about, command) =>
  h("div.nothing", h("p.muted", about), command && h("code.command", command));

export const pending = ({ problem }) =>
  h("p.nothing.muted", { role: "status" }, problem ? advice(problem.detail) : "Loading…");
