// A project's requests, in a lane for each stage.

import { h } from "../dom.js";
import { icon, panel, tag } from "../parts.js";
import { age, count, since } from "../words.js";
import { chainsPanel } from "./chains.js";
import { items, nothing, pending } from "./listing.js";
import { showRequest } from "./request.js";

const TITLES = { blocked: "Blocked", open: "Open", claimed: "Claimed", finished: "Finished" };

export function boardPanels(project, feed, listings, words) {
  if (!feed.value) return panel("Board", null, pending(feed));
  const { lanes, partial } = feed.value;
  if (!partial && lanes.every(({ total }) => total === 0)) {
    return panel(
      "Board",
      null,
      words
        ? nothing("No request matches.")
        : nothing(
            "There are no requests. Post one here, or as an agent would:",
            "rollcall request cap:review 'Look at the refunds change'",
          ),
    );
  }
  return [
    partial && h("p.muted.partial", { role: "status" }, "Still reading the board. There is more."),
    h(
      "div.lanes",
      lanes.map((each) => lane(project, each, listings[each.name])),
    ),
    chainsPanel(project, feed.value),
  ];
}

const lane = (project, { name, total, shown }, listing) =>
  panel(
    TITLES[name],
    h("span.number.muted", total.toLocaleString()),
    total > 0 &&
      items(
        `${TITLES[name]} requests`,
        listing,
        total > shown.length,
        shown.map((request) => card(project, request)),
      ),
  );

function card(project, request) {
  const { id, from, target, text, state, priority, waits_for: awaited, verified } = request;
  const ended = !(state in TITLES);
  return h(
    "li",
    { key: id },
    h(
      "button.item.request",
      { onclick: () => showRequest(project, id) },
      h("span.clamped", { dir: "auto" }, text),
      h("span.muted.name", h("bdi", from), " asks ", h("bdi", target)),
      awaited.length > 0 &&
        h(
          "span.line.muted",
          icon("branch"),
          h("span.name", `After ${awaited[0]}`),
          awaited.length > 1 && tag(`+${awaited.length - 1}`, "plain"),
        ),
      h(
        "span.line",
        ended ? tag(state, state) : priority !== "normal" && tag(priority, priority),
        request.files > 0 && tag(count(request.files, "file"), "plain"),
        !verified && tag("not verified", "failed"),
        request.holder && h("strong.name.holder", request.holder),
        h("span.muted.when", duration(request)),
      ),
    ),
  );
}

/** The log may no longer tell when it was claimed or finished. */
function duration({ state, ts, since: began }) {
  if (!began) return `posted ${since(ts)}`;
  return state in TITLES ? `for ${age(Date.now() - began)}` : since(began);
}
