// What a project's controller found at its latest pass.

import { h } from "../dom.js";
import { advice, icon, panel, tag } from "../parts.js";
import { since } from "../words.js";
import { seatChart, spanChoice } from "./chart.js";
import { items, nothing } from "./listing.js";

const RUN = "rollcall controller run";

export function swarmPanels({ status, history, settings, held, lease }, listing) {
  if (!status) return panel("Swarm", null, nothing("It is set up, and no pass has run yet.", RUN));
  const { seats, target, reason } = status.capacity;
  const { findings } = status;
  return h(
    "div.columns",
    panel(
      "Seats",
      [held && tag("on hold", "away"), spanChoice()],
      h(
        "p.capacity",
        h("strong", seats),
        h("span.muted", `running, for a target of ${target} and a quota of ${settings.quota}`),
      ),
      seatChart(history, status.at, settings.quota),
      h("p.muted", advice(reason)),
    ),
    panel(
      "Findings",
      h("span.muted.when", `Last pass ${since(status.at)}`),
      lease.until < Date.now() &&
        h("p.complaint", advice(`No controller is looking after this swarm. Start \`${RUN}\`.`)),
      findings.length > 0
        ? items(
            "Findings",
            listing,
            findings.length > listing.limit,
            findings.slice(0, listing.limit).map(finding),
          )
        : h("p.calm", icon("tick"), "Nothing was stuck."),
    ),
  );
}

/** A reason may quote an agent's prompt, so its backticks are not taken for Rollcall's own. */
const finding = ({ code, agent, reason }) =>
  h("li.item.finding", h("div.line", tag(code, "away"), h("strong.name", agent)), h("p", reason));
