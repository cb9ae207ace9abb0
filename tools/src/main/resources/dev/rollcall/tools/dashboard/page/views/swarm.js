// What a project's controller found at its latest pass.

import { h } from "../dom.js";
import { advice, icon, panel, tag } from "../parts.js";
import { mailLink, since } from "../words.js";
import { seatChart, spanChoice } from "./chart.js";
import { items, nothing } from "./listing.js";

const REQUEST_ID = /\b([0-9a-f]{8})[0-9a-f]{24}\b/g;
const RUN = "rollcall controller run";

export function swarmPanels(project, { status, history, settings, held, lease }, listing) {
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
      h("p.muted.reason", advice(reason)),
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
            findings.slice(0, listing.limit).map((each) => finding(project, each)),
          )
        : h("p.calm", icon("tick"), "Nothing was stuck."),
    ),
  );
}

/** A reason may quote an agent's prompt, so its backticks are not taken for Rollcall's own. */
const finding = (project, { code, agent, reason }) =>
  h(
    "li.item.finding",
    h(
      "div.line",
      tag(code, "away"),
      agent && h("a.name", { href: mailLink(`${project}/${agent}`) }, h("strong", agent)),
    ),
    h("p", code === "WAITING_ON_INPUT" ? reason : reason.replace(REQUEST_ID, "$1")),
  );
