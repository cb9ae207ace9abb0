// A project's log, the latest first.

import { h } from "../dom.js";
import { panel } from "../parts.js";
import { moment } from "../words.js";
import { items, nothing, pending } from "./listing.js";

const ID = /^([0-9a-f]{8})[0-9a-f]{24}$/;
const ACTIONS = {
  agent_joined: "joined",
  agent_left: "left",
  agent_released: "is a free name again",
  member_added: "was added as",
  member_changed: "has a new role or key",
  member_removed: "is no longer a member",
  request_posted: "asked",
  request_claimed: "claimed",
  request_released: "gave back",
  request_done: "completed",
  request_failed: "failed at",
  request_cancelled: "cancelled",
  request_reassigned: "reassigned",
  holder_silent: "is silent, and holds",
  claim_lapsed: "lost its claim to",
  reservation_expired: "had a reservation run out",
  reservation_overridden: "edited a file that another held",
  broadcast: "sent the broadcast",
  broadcast_unpinned: "unpinned",
  swarm_changed: "changed the swarm",
  swarm_controller: "runs the controller",
  swarm_launch: "was launched",
  swarm_stop: "was stopped",
  swarm_crash: "crashed",
  swarm_retire: "was retired",
  swarm_nudge: "was nudged",
  swarm_stale_nudge: "was nudged",
  swarm_dispatch: "was woken",
};

/** What happens to a request by itself. */
const OUTCOMES = {
  request_expired: "Expired:",
  request_unblocked: "No longer blocked:",
  request_stuck: "Stuck behind one that was not done:",
};

export function eventsPanel(feed, listing) {
  if (!feed.value) return panel("Events", null, pending(feed));
  const { events, more } = feed.value;
  return panel(
    "Events",
    null,
    events.length > 0
      ? items("Events", listing, more, events.map(row))
      : nothing("Nothing has happened yet."),
  );
}

function row({ seq, type, agent, member, request, about, detail, ts }) {
  const action = ACTIONS[type] ?? type.replaceAll("_", " ");
  const reason = type === "agent_left" ? `(${detail})` : detail?.replace(ID, "$1");
  const remark = request ? (about ?? request.slice(0, 8)) : detail && detail !== action && reason;
  return h(
    "li.line.event",
    { key: `${seq} ${type}` },
    h(
      "span.name",
      OUTCOMES[type] ?? [h("strong", h("bdi", agent ?? member)), ` ${action}`],
      " ",
      remark && h("bdi.muted", { title: remark }, remark),
    ),
    h("time.muted.when", moment(ts)),
  );
}
