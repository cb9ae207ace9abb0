// Blocked requests drawn to the right of what they wait for.

import { h } from "../dom.js";
import { panel } from "../parts.js";
import { count } from "../words.js";
import { showRequest } from "./request.js";

const BOX = { width: 200, height: 48 };
const STEP = { x: 256, y: 60 };

export function chainsPanel(project, { chains, undrawn }) {
  if (chains.length === 0) return null;
  const places = place(chains);
  const all = [...places.values()];
  const width = Math.max(...all.map(({ x }) => x)) + BOX.width;
  const height = Math.max(...all.map(({ y }) => y)) + BOX.height;
  const arrows = chains.flatMap(({ id, after }) =>
    after.filter((each) => places.has(each)).map((each) => arrow(places.get(each), places.get(id))),
  );
  return panel(
    "Dependencies",
    undrawn > 0 && h("span.muted.when", `Not drawn: ${count(undrawn, "request")}. Search for one.`),
    h(
      "div.drawing",
      h(
        "div.chains",
        { vars: { width, height, "box-width": BOX.width, "box-height": BOX.height } },
        h("svg", { width, height, "aria-hidden": true }, arrows),
        chains.map((request) => box(project, request, places.get(request.id))),
      ),
    ),
  );
}

/** Each comes after its predecessors, and takes the first free row from theirs down. */
function place(chains) {
  const places = new Map();
  const nextFree = [];
  for (const { id, after, state } of chains) {
    const earlier = after.map((each) => places.get(each)).filter(Boolean);
    const column = Math.max(-1, ...earlier.map((each) => each.column)) + 1;
    const level = earlier.length > 0 ? Math.min(...earlier.map((each) => each.row)) : 0;
    const row = Math.max(level, nextFree[column] ?? 0);
    nextFree[column] = row + 1;
    places.set(id, { state, column, row, x: column * STEP.x, y: row * STEP.y });
  }
  return places;
}

function arrow(from, to) {
  const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [x2, y2] = [to.x - 2, to.y + BOX.height / 2];
  // One that skips a column runs between the rows, and not behind a box as if it came from there.
  const gap = y2 + STEP.y / 2;
  const way =
    to.column - from.column > 1
      ? `C${x1 + 28} ${y1} ${x1 + 28} ${gap} ${x1 + 56} ${gap}H${x2 - 54}C${x2 - 28} ${gap}`
      : `C${x1 + 28} ${y1}`;
  return h("path", {
    class: from.state,
    d: `M${x1} ${y1}${way} ${x2 - 28} ${y2} ${x2} ${y2}m-5 -4l5 4l-5 4`,
  });
}

const box = (project, { id, title, state, holder }, { x, y }) =>
  h(
    "button.box",
    { key: id, class: state, title, vars: { x, y }, onclick: () => showRequest(project, id) },
    h("span.name", { dir: "auto" }, title),
    h("span.name.state", state, holder && ` · ${holder}`),
  );
