// One project: its swarm, pool, agents and events.

import { h } from "../dom.js";
import { awaiting, empty, heading, searchBox } from "../parts.js";
import { watch } from "../server.js";
import { time } from "../words.js";
import { agentsPanel } from "./agents.js";
import { eventsPanel } from "./events.js";
import { newListing } from "./listing.js";
import { poolPanel, requestDialog } from "./pool.js";
import { swarmPanels } from "./swarm.js";

const ROLES = { admin: "an admin", member: "a member", bot: "a bot" };

/** What the person was looking for in each project. */
const states = new Map();

export function projectView({ projects }, name) {
  const info = projects.value?.find((project) => project.name === name);
  if (!info) return unchosen(projects, name);
  const state = states.get(name) ?? {
    words: "",
    pool: newListing(),
    agents: newListing(),
    events: newListing(),
    findings: newListing(),
  };
  states.set(name, state);
  const ask = (what, request, everyMs) =>
    watch(`project/${what}`, { project: name, ...request }, { subject: name, everyMs });
  const { words } = state;
  const pool = ask("pool", { words, ...state.pool });
  const agents = ask("agents", { words, ...state.agents }, 2000);
  const swarm = ask("swarm", {}, 3000).value?.swarm;
  return [
    heading(
      name,
      pool.problem && pool.value
        ? `As it was at ${time(pool.at)}.`
        : [
            `You are ${info.member}, ${ROLES[info.role]}.`,
            info.sealed ? " It is sealed." : " Its broker can read it.",
            info.repo && ` For ${info.repo}.`,
          ],
      searchBox(state, "Search the pool and the agents"),
    ),
    h(
      "div.stack",
      { key: name, class: pool.problem && pool.value && "outdated" },
      swarm && !words && swarmPanels(name, swarm, state.findings),
      h(
        "div.columns.work",
        poolPanel(name, pool, state.pool, words),
        agentsPanel(name, agents, state.agents, words, swarm),
        eventsPanel(ask("events", state.events), state.events),
      ),
    ),
    requestDialog(name),
  ];
}

function unchosen(projects, name) {
  const top = heading("Projects", "A team's named agents, their pool of work, and a log.");
  if (!projects.value) return [top, awaiting(projects, "your projects")];
  if (!name && projects.value.length > 0) location.replace(`#/project/${projects.value[0].name}`);
  return [
    top,
    empty(
      "project",
      name ? `You are in no project called “${name}”` : "You are in no project yet",
      "Ask an admin for an invite, or start one.",
      "rollcall project create shop",
    ),
  ];
}
