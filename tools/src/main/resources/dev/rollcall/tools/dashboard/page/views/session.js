// All that one session says of itself.

import { h } from "../dom.js";
import { dialog, dot, facts, fullKey, openDialog } from "../parts.js";
import { set } from "../redraw.js";
import { ago } from "../words.js";

const state = { key: null, id: null };

export function showSession(key, id) {
  set(state, { key, id });
  openDialog();
}

export function sessionDialog(roll) {
  const identity = roll.value.identities.find(({ key }) => key === state.key);
  const session = identity?.sessions.find(({ session_id }) => session_id === state.id);
  return dialog(
    { "aria-label": "Session", wanted: state.id },
    [dot(session?.presence ?? "unlisted"), h("h2", state.id)],
    session ? details(identity, session) : h("p.muted", "This session is no longer listed."),
  );
}

function details({ key, name, peer }, session) {
  const said = [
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
    facts(said),
    peer
      ? h(
          "a.button.primary",
          { href: `#/mail/${key}/${session.session_id}` },
          "Write to this session",
        )
      : h("a.button", { href: `#/pairing/${key}` }, "Pair with this machine"),
  ];
}
