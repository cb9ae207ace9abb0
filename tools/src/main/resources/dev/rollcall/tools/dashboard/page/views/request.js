// The whole of one request, and what its author or an admin can do with it.

import { h } from "../dom.js";
import { complaint, dialog, facts, openDialog, tag } from "../parts.js";
import { bind, set } from "../redraw.js";
import { act, watch } from "../server.js";
import { moment } from "../words.js";
import { attachments } from "./files.js";
import { pending } from "./listing.js";
import { showPostForm, targetField } from "./post.js";

const chosen = { project: null, id: null };
const change = { target: "" };

export function showRequest(project, id) {
  set(chosen, { project, id });
  set(change, { target: "", problem: null });
  openDialog("request");
}

export function requestDialog(project) {
  const feed =
    chosen.project === project && watch("project/request", { ...chosen }, { subject: chosen.id });
  const request = feed && feed.problem?.code !== "UNKNOWN_REQUEST" && feed.value;
  return dialog(
    {
      id: "request",
      "aria-label": "Request",
      wanted: feed,
      onclose: () => set(chosen, { project: null }),
    },
    [request && tag(request.state, request.state), h("h2", `Request ${chosen.id?.slice(0, 8)}`)],
    request ? [details(project, request), actions(project, request)] : feed && pending(feed),
  );
}

const signer = (member) => (member ? `signed by @${member}` : "not verified");

const long = (text) => text && h("div.long", { tabindex: 0, dir: "auto" }, text);

const predecessor = (project, { id, state, title }) =>
  h(
    "div.line",
    tag(state, state),
    h("button.link.shrinking", { onclick: () => showRequest(project, id) }, h("span.name", title)),
  );

const files = (project, { id }, list, first) => attachments(list, { id, project, first });

const details = (project, request) =>
  facts([
    ["Result", long(request.result)],
    ["Its files", files(project, request, request.result_attachments, request.attachments.length)],
    ["Asks", long(request.text)],
    ["Attached", files(project, request, request.attachments, 0)],
    ["Released for", long(request.reason)],
    ["After", request.before.length > 0 && request.before.map((it) => predecessor(project, it))],
    ["From", `${request.from}, ${signer(request.member)}`],
    ["For", request.target],
    ["Priority", request.priority !== "normal" && request.priority],
    ["Holder", request.holder],
    ["Result is", ["done", "failed"].includes(request.state) && signer(request.result_member)],
    ["Posted", moment(request.ts)],
    ["Claimed", request.state === "claimed" && request.since && moment(request.since)],
    ["Claim lapses", request.claim_expires && moment(request.claim_expires)],
    ["Expires", request.state === "open" && moment(request.expires)],
    ["Id", h("code", request.id)],
  ]);

/** The broker says who may, so its refusal is what is shown. */
function actions(project, request) {
  const { id, state } = request;
  const disabled = Boolean(change.busy);
  const reassign = async (event) => {
    event.preventDefault();
    const target = change.target.trim() || null;
    if (await act(change, "project/reassign", { project, id, target })) set(change, { target: "" });
  };
  const cancel = () => act(change, "project/cancel", { project, id });
  const follow = () => {
    set(chosen, { project: null });
    showPostForm(project, request);
  };
  return h(
    "div.stack.form",
    complaint(change.problem),
    !["done", "cancelled"].includes(state) &&
      h(
        "form.fields",
        { onsubmit: reassign },
        targetField(project, "Open it again for", {
          placeholder: request.target,
          ...bind(change, "target"),
        }),
        h("button", { disabled }, "Reassign"),
      ),
    h(
      "div.fields",
      state !== "cancelled" && h("button", { onclick: follow }, "Post one after this"),
      ["blocked", "open", "claimed"].includes(state) &&
        h("button.danger", { onclick: cancel, disabled }, "Cancel request"),
    ),
  );
}
