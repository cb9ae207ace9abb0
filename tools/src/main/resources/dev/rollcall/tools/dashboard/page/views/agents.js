// A project's agents with their cards, and what a swarm's controller means to do about each.

import { h } from "../dom.js";
import { advice, dot, icon, panel, tag } from "../parts.js";
import { ago, count, mailLink } from "../words.js";
import { items, nothing, pending, stateChoice } from "./listing.js";

const STATES = ["active", "idle", "offline"];

export function agentsPanel(project, feed, listing, words, swarm) {
  if (!feed.value) return panel("Agents", null, pending(feed));
  const { counts, shown, more } = feed.value;
  const care = new Map(swarm?.status.agents.map((agent) => [agent.name, agent]));
  const none =
    words || listing.state
      ? nothing("No agent matches.")
      : nothing("Nobody has joined yet.", `rollcall join ${project} --name reviewer`);
  const rows = shown.map((agent) =>
    row(project, agent, care.get(agent.name), Date.now() - feed.at),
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
  care,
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
      care && h("div.line.muted", icon("clock"), h("p", "Next, ", advice(care.next))),
    ),
  );
