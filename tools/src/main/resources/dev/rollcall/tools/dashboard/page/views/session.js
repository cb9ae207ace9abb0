// All that one session says of itself.

import { h } from "../dom.js";
import { dot, fullKey, icon } from "../parts.js";
import { set } from "../redraw.js";
import { ago } from "../words.js";

const state = { key: null, id: null };

export function showSession(key, id) {
  set(state, { key, id });
  queueMicrotask(() => document.querySelector("dialog").showModal());
}

export function sessionDialog(roll) {
  const identity = roll.value.identities.find(({ key }) => key === state.key);
  const session = identity?.sessions.find(({ session_id }) => session_id === state.id);
  const close = () => document.querySelector("dialog").close();
  return h(
    "dialog.card",
    { "aria-label": "Session", closedby: "any" },
    h(
      "header",
      dot(session?.presence ?? "unlisted"),
      h("h2", state.id),
      h("button.quiet.square", { "aria-label": "Close", onclick: close }, icon("close")),
    ),
    session ? details(identity, session) : h("p.muted", "This session is no longer listed."),
  );
}

function details({ key, name, peer }, session) {
  const facts = [
    ["Summary", session.summary],
    ["Last heard", `${ago(session.age_ms)} (${session.presence})`],
    ["Folder", session.cwd],
    ["Repository", session.git_root],
    ["Branch", session.branch],
    ["Host", session.host],
    ["Mail wakes it", session.wakeable ? "Yes" : "No"],
    ["Calls itself", name],
    ["Key", fullKey(key)],
  ];
  return [
    h(
      "dl",
      facts.map(([term, fact]) => fact && [h("dt.muted", term), h("dd", fact)]),
    ),
    peer
      ? h(
          "a.button.primary",
          { href: `#/mail/${key}/${session.session_id}` },
          "Write to this session",
        )
      : h("a.button", { href: `#/pairing/${key}` }, "Pair with this machine"),
  ];
}
