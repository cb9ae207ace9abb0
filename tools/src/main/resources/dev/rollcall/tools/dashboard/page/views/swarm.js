// How a project's swarm stands, as `swarm status` tells it.

import { h } from "../dom.js";
import { advice, complaint, icon, panel, tag } from "../parts.js";
import { mailLink, since, time } from "../words.js";
import { seatChart, spanChoice } from "./chart.js";
import { items } from "./listing.js";

const REQUEST_ID = /\b([0-9a-f]{8})[0-9a-f]{24}\b/g;
/** Their reasons end in an agent's words, whose backticks mark no command. */
const QUOTING = ["WAITING_ON_INPUT", "NO_DISPATCHER"];
const RUN = "rollcall controller run";

export function swarmPanels(project, feed, listing) {
  const { status, history, quota, last_pass: lastPass, attended } = feed.value.swarm;
  const { seats, target, reason } = status.capacity;
  const { findings } = status;
  return h(
    "div.columns",
    panel(
      "Seats",
      [status.held && tag("on hold", "away"), spanChoice()],
      h(
        "p.capacity",
        h("strong", seats),
        h("span.muted", `running, for a target of ${target} and a quota of ${quota}`),
      ),
      seatChart(history, status.at, quota),
      h("p.muted.reason", advice(reason)),
    ),
    panel(
      "Findings",
      h("span.muted.when", lastPass ? `Last pass ${since(lastPass)}` : "No pass has run yet"),
      feed.problem
        ? complaint({ detail: `As it was at ${time(feed.at)}. ${feed.problem.detail}` })
        : !attended &&
            complaint({ detail: `No controller is looking after this swarm. Start \`${RUN}\`.` }),
      findings.length > 0
        ? items(
            "Findings",
            listing,
            findings.length > listing.limit,
            findings.slice(0, listing.limit).map((each) => finding(project, each)),
          )
        : attended && !feed.problem && h("p.calm", icon("tick"), "Nothing is stuck."),
    ),
  );
}

const finding = (project, { code, agent, reason }) =>
  h(
    "li.item.finding",
    h(
      "div.line",
      tag(code, "away"),
      agent && h("a.name", { href: mailLink(`${project}/${agent}`) }, h("strong", agent)),
    ),
    h("p", QUOTING.includes(code) ? reason : advice(reason.replace(REQUEST_ID, "$1"))),
  );
