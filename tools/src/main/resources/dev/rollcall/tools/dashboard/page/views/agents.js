// A project's agents, what a swarm's controller means to do about each, and the files they hold.

import { h } from "../dom.js";
import { advice, dot, icon, panel, tag } from "../parts.js";
import { age, ago, count, mailLink } from "../words.js";
import { items, nothing, pending, stateChoice } from "./listing.js";

const STATES = ["active", "idle", "offline"];

export function agentsPanel(project, feed, listing, words, swarm) {
  if (!feed.value) return panel("Agents", null, pending(feed));
  const { counts, shown, more } = feed.value;
  const plans = new Map(swarm?.status.agents.map((agent) => [agent.name, agent]));
  const none =
    words || listing.state
      ? nothing("No agent matches.")
      : nothing("Nobody has joined yet.", `rollcall join ${project} --name reviewer`);
  const rows = shown.map((agent) =>
    row(project, agent, plans.get(agent.name), Date.now() - feed.at),
  );
  return panel(
    "Agents",
    stateChoice(listing, STATES, counts),
    rows.length > 0 ? items("Agents", listing, more, rows) : none,
  );
}

const row = (
  project,
  { name, owner, serves, state, age_ms, caps, card, holds, silent, prompt },
  plan,
  elapsedMs,
) =>
  h(
    "li",
    { key: name },
    h(
      "a.item.agent",
      { href: mailLink(`${project}/${name}`), title: `Write to ${project}/${name}` },
      h(
        "div.line",
        dot(state),
        h("strong.name", name),
        h("span.muted.name", serves ? `${serves}'s seat` : owner),
        h("span.muted.when", ago(age_ms + elapsedMs)),
      ),
      card && h("p.clamped", { dir: "auto", title: card }, card),
      prompt && h("p.clamped.prompt", { dir: "auto" }, `At a prompt: ${prompt}`),
      caps.length + holds.length > 0 &&
        h(
          "div.line.wrapping",
          holds.length > 0 && tag(`holds ${count(holds.length, "request")}`, "claimed"),
          silent && tag("silent", "failed"),
          caps.map((cap) => tag(cap)),
        ),
      plan && h("div.line.muted", icon("clock"), h("p", "Next, ", advice(plan.next))),
    ),
  );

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
