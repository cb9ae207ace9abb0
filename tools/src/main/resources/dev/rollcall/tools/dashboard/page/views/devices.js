// The homes that are this identity, and taking one out.

import { h } from "../dom.js";
import { advice, awaiting, complaint, dialog, heading, openDialog, panel, tag } from "../parts.js";
import { set } from "../redraw.js";
import { act, watch } from "../server.js";

const state = { chosen: null, outcome: null };

export function devicesView() {
  const feed = watch("devices", {}, { everyMs: 5000 });
  const top = heading("Devices", "Each of them is you, to your peers and in your projects.");
  if (!feed.value) return [top, awaiting(feed, "your devices")];
  const { devices, own } = feed.value;
  return [
    top,
    state.outcome && outcome(state.outcome),
    h(
      "div.columns.top",
      panel(
        "Yours",
        null,
        h(
          "ul.items",
          devices.map((device) => row(device, own)),
        ),
      ),
      panel(
        "Add one",
        null,
        h("p.muted", "This prints an invite for the new machine."),
        h("code.command", "rollcall device invite"),
      ),
    ),
    confirmation(),
  ];
}

function row(device, own) {
  const { name, key, revoked } = device;
  const onclick = () => {
    set(state, { chosen: device, problem: null });
    openDialog();
  };
  return h(
    "li.line.device",
    { key },
    h("strong.name", name),
    h("code.muted", { title: key }, key.slice(0, 8)),
    key === own && tag("this device", "accent"),
    revoked && tag("revoked", "failed"),
    key !== own &&
      !revoked &&
      h("button.danger", { onclick, "aria-label": `Revoke ${name}` }, "Revoke"),
  );
}

function confirmation() {
  const { chosen } = state;
  const revoke = async () => {
    const done = await act(state, "devices/revoke", { key: chosen.key });
    if (done) set(state, { chosen: null, outcome: { ...done, device: chosen } });
  };
  return dialog(
    { "aria-label": "Revoke", wanted: chosen, onclose: () => set(state, { chosen: null }) },
    h("h2.name", `Revoke ${chosen?.name}?`),
    chosen &&
      h(
        "div.stack.form",
        h(
          "p",
          "It can no longer act as you or read new mail, and neither can any device that it added. This cannot be undone.",
        ),
        h("p.muted", advice("To spare one that it added, use `rollcall device revoke --keep`.")),
        complaint(state.problem),
        h("button.danger", { onclick: revoke, disabled: Boolean(state.busy) }, "Revoke for good"),
      ),
  );
}

const outcome = ({ device, fallen, added, pins, problems }) =>
  panel(
    "Revoked",
    null,
    h(
      "p",
      `Revoked: ${(fallen.length > 0 ? fallen : [device]).map(({ name }) => name).join(", ")}.`,
    ),
    added.length > 0 && h("p", `Check what they had added: ${added.join(", ")}.`),
    pins.map((pin) => h("p", `This pin is no longer shown. ${pin}`)),
    problems.map((detail) => complaint({ detail })),
    problems.length > 0 && [
      h("p", "This finishes the rest:"),
      h("code.command", `rollcall device revoke ${device.key.slice(0, 16)}`),
    ],
  );
