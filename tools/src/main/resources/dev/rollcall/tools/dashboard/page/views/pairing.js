// Who asks to become a peer, and asking others.

import { h } from "../dom.js";
import {
  advice,
  avatar,
  awaiting,
  complaint,
  empty,
  fullKey,
  heading,
  panel,
  tag,
} from "../parts.js";
import { bind, set } from "../redraw.js";
import { act } from "../server.js";
import { since } from "../words.js";

const asking = { key: "" };
const ENDINGS = { rejected: "declined", expired: "expired", pending: "pending" };
const answers = new Map();

export function pairingView({ standing }, key) {
  if (key !== asking.linked) Object.assign(asking, { linked: key, key: key ?? "" });
  const top = heading(
    "Pairing",
    "Your agents take mail only from machines that you have paired with.",
  );
  if (!standing.value) return [top, awaiting(standing, "the requests")];
  const { requests } = standing.value;
  return [
    top,
    h(
      "div.columns",
      h(
        "div.stack",
        requests.length > 0
          ? requests.map(request)
          : h(
              "div.card",
              empty(
                "key",
                "Nobody is asking",
                "A request appears here when someone runs:",
                `rollcall pair request ${standing.value.key}`,
              ),
            ),
      ),
      h("div.stack", ownKey(standing.value), askForm(), askedPanel(standing.value.asked)),
    ),
  ];
}

function request({ id, key, name, peer, ts }) {
  const answer = answers.get(id) ?? { name: peer ?? name };
  answers.set(id, answer);
  const accept = async (event) => {
    event.preventDefault();
    if (await act(answer, "pair/accept", { key, name: answer.name }))
      location.hash = `#/mail/${key}`;
  };
  return h(
    "form.card.panel",
    { key: id, onsubmit: accept },
    h(
      "header",
      avatar(name, key),
      h("h2.name", peer ? `Your peer ${peer} asks again` : `“${name}” asks to pair`),
      h("span.muted.when", since(ts)),
    ),
    h(
      "p.muted",
      advice(
        peer
          ? "This is the key that you know them by. They may have removed you, or lost their peers."
          : "Anyone can claim a name. Compare this key with what `rollcall whoami` prints on their machine.",
      ),
    ),
    fullKey(key),
    complaint(answer.problem),
    h(
      "div.fields",
      h("label.field", "Call them", h("input", { required: true, ...bind(answer, "name") })),
      h("button.primary", "Accept"),
      h(
        "button",
        { type: "button", onclick: () => act(answer, "pair/reject", { key }) },
        "Decline",
      ),
    ),
  );
}

const ownKey = ({ name, key }) =>
  h(
    "section.card.panel",
    h("header", h("h2", "Your key")),
    h("p.muted", `What others should see for ${name}.`),
    fullKey(key),
  );

function askForm() {
  const ask = async (event) => {
    event.preventDefault();
    const key = asking.key.replace(/\s/g, "").toLowerCase();
    if (await act(asking, "pair/request", { key })) set(asking, { key: "" });
  };
  const onkeydown = (event) => event.key === "Enter" && ask(event);
  return h(
    "form.card.panel",
    { onsubmit: ask },
    h("header", h("h2", "Ask someone")),
    h("p.muted", "Make sure with them that the key is theirs."),
    complaint(asking.problem),
    h(
      "label.field",
      "Their key",
      h("textarea.digits", {
        rows: 3,
        required: true,
        spellcheck: "false",
        onkeydown,
        ...bind(asking, "key"),
      }),
    ),
    h("button", { disabled: Boolean(asking.busy) }, "Ask to pair"),
  );
}

const askedPanel = (asked) =>
  asked.length > 0 &&
  panel(
    "Asked",
    null,
    h("p.muted", "Whoever accepts moves to Mail."),
    asked.map(({ key, status, reason, ts }) =>
      h(
        "div.line",
        { key, title: reason },
        h("code", { title: key }, key.slice(0, 16)),
        tag(ENDINGS[status] ?? "waiting", status in ENDINGS ? status : "open"),
        h("span.muted.when", since(ts)),
      ),
    ),
  );
