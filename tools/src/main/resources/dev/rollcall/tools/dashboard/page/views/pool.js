// A project's requests, and the whole of the chosen one.

import { h } from "../dom.js";
import { dialog, facts, openDialog, panel, tag } from "../parts.js";
import { set } from "../redraw.js";
import { watch } from "../server.js";
import { moment, since } from "../words.js";
import { items, nothing, pending, stateChoice } from "./listing.js";

const STATES = ["claimed", "open", "done", "failed", "cancelled", "expired"];

const chosen = { project: null, id: null };

export function poolPanel(project, feed, listing, words) {
  if (!feed.value) return panel("Pool", null, pending(feed));
  const { counts, shown, more } = feed.value;
  const none =
    words || listing.state
      ? nothing("No request matches.")
      : nothing(
          "The pool is empty. An agent asks for work like this:",
          "rollcall request cap:review 'Look at the refunds change'",
        );
  const rows = shown.map((request) => row(project, request));
  return panel(
    "Pool",
    stateChoice(listing, STATES, counts),
    rows.length > 0 ? items("Requests", listing, more, rows) : none,
  );
}

function row(project, { id, from, target, text, state, holder, ts, verified }) {
  const onclick = () => {
    set(chosen, { project, id });
    openDialog();
  };
  return h(
    "li",
    { key: id },
    h(
      "button.item.request",
      { onclick },
      tag(state, state),
      h("span.clamped", { dir: "auto" }, text),
      h("span.muted.when", since(ts)),
      h(
        "span.muted.name.route",
        h("bdi", from),
        " asks ",
        h("bdi", target),
        holder && ` · taken by ${holder}`,
        !verified && " · not verified",
      ),
    ),
  );
}

export function requestDialog(project) {
  const feed =
    chosen.project === project && watch("project/request", { ...chosen }, { subject: chosen.id });
  const request = feed?.value;
  return dialog(
    { "aria-label": "Request", onclose: () => set(chosen, { project: null }) },
    [request && tag(request.state, request.state), h("h2", `Request ${chosen.id?.slice(0, 8)}`)],
    request ? details(request) : feed && pending(feed),
  );
}

const signer = (member) => (member ? `signed by @${member}` : "not verified");

const details = (request) =>
  facts([
    ["Asks", request.text],
    ["Result", request.result],
    ["From", `${request.from}, ${signer(request.member)}`],
    ["For", request.target],
    ["Taken by", request.holder],
    ["Result is", ["done", "failed"].includes(request.state) && signer(request.result_member)],
    ["Posted", moment(request.ts)],
    ["Claim lapses", request.claim_expires && moment(request.claim_expires)],
    ["Expires", request.state === "open" && moment(request.expires)],
    ["Id", h("code", request.id)],
  ]);
