// One project: its board, swarm, broadcasts, agents and events.

import { h } from "../dom.js";
import { advice, awaiting, empty, heading, searchBox } from "../parts.js";
import { watch } from "../server.js";
import { time } from "../words.js";
import { agentsPanel, reservationsPanel } from "./agents.js";
import { boardPanels } from "./board.js";
import { broadcastsPanel, newBroadcasts } from "./broadcasts.js";
import { eventsPanel } from "./events.js";
import { newListing } from "./listing.js";
import { postDialog, showPostForm } from "./post.js";
import { requestDialog } from "./request.js";
import { swarmPanels } from "./swarm.js";

const ROLES = { admin: "an admin", member: "a member", bot: "a bot" };
const LANES = ["blocked", "open", "claimed", "finished"];
const SHUT_OUT = ["UNKNOWN_PROJECT", "ACCESS_REVOKED"];

/** What the person was looking for in each project. */
const states = new Map();

const newState = () => ({
  words: "",
  lanes: Object.fromEntries(LANES.map((lane) => [lane, newListing()])),
  agents: newListing(),
  broadcasts: newBroadcasts(),
  reservations: newListing(),
  events: newListing(),
  findings: newListing(),
});

export function projectView({ projects }, typed) {
  if (!typed) return unchosen(projects);
  const name = typed.toLowerCase();
  const ask = (what, request, everyMs) =>
    watch(`project/${what}`, { project: name, ...request }, { subject: name, everyMs });
  const info = ask("info", {}, 3000);
  if (SHUT_OUT.includes(info.problem?.code)) {
    return [heading(name), empty("project", `You are not in ${name}`, advice(info.problem.detail))];
  }
  if (!info.value) return [heading(name), awaiting(info, "the project")];
  const state = states.get(name) ?? newState();
  states.set(name, state);
  const { words } = state;
  const search = (what, request, everyMs) =>
    forSearch(ask(what, { words, ...request }, everyMs), words);
  const board = search("board", { lanes: state.lanes });
  const agents = search("agents", state.agents, 2000);
  const { listing, whole } = state.broadcasts;
  const broadcasts = search("broadcasts", { ...listing, whole }, 3000);
  const reservations = search("reservations", state.reservations, 3000);
  const swarm = ask("swarm", {}, 5000);
  const outdated = board.problem && board.value;
  return [
    heading(
      name,
      outdated ? `As it was at ${time(board.at)}.` : about(info.value, projects),
      searchBox(state, "Search the project"),
      h("button.primary", { onclick: () => showPostForm(name) }, "New request"),
    ),
    h(
      "div.stack",
      { key: name, class: outdated && "outdated" },
      boardPanels(name, board, state.lanes, words),
      swarm.value?.swarm && !words && swarmPanels(name, swarm, state.findings),
      h(
        "div.columns.top",
        h(
          "div.stack",
          broadcastsPanel(name, broadcasts, state.broadcasts, words),
          // Events get their titles from the board.
          eventsPanel(board.value ? ask("events", state.events) : board, state.events),
        ),
        h(
          "div.stack",
          agentsPanel(name, agents, state.agents, words, swarm.value?.swarm),
          reservationsPanel(reservations, state.reservations, words),
        ),
      ),
    ),
    requestDialog(name),
    postDialog(name, board.value?.lanes),
  ];
}

/** The rows of an earlier search do not stand in for one that failed. */
const forSearch = (feed, words) =>
  feed.problem && feed.answered?.words !== words ? { problem: feed.problem } : feed;

function about({ name, member, role, sealed, repo }, projects) {
  const here = projects.value?.find((each) => each.name === name && each.twin && !each.hidden);
  return [
    `You are ${member}, ${ROLES[role]}.`,
    sealed ? " It is sealed." : " Its broker can read it.",
    repo && ` For ${repo}.`,
    here && ` On ${here.relay}.`,
  ];
}

function unchosen(projects) {
  const top = heading("Projects", "A team's named agents, their pool of work, and a log.");
  if (!projects.value) return [top, awaiting(projects, "your projects")];
  if (projects.value.length > 0) location.replace(`#/project/${projects.value[0].name}`);
  return [
    top,
    empty(
      "project",
      "You are in no project yet",
      "Ask an admin for an invite, or start one.",
      "rollcall project create shop",
    ),
  ];
}
