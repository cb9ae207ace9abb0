// A swarm's seats against its target, over time.

import { h } from "../dom.js";
import { choice } from "../parts.js";
import { set } from "../redraw.js";
import { count, moment } from "../words.js";

const HOUR_MS = 3_600_000;
const SPANS = { Hour: HOUR_MS, Day: 24 * HOUR_MS, Week: 168 * HOUR_MS };
const SHORTEST_MS = 10 * 60_000;

const state = { span: "Day", pointed: null };

export const spanChoice = () =>
  choice(
    Object.keys(SPANS).map((span) => ({
      label: span,
      chosen: state.span === span,
      choose: () => set(state, { span }),
    })),
  );

function point({ clientX, currentTarget }) {
  const { left, width } = currentTarget.getBoundingClientRect();
  set(state, { pointed: (100 * (clientX - left)) / width });
}

/** Each sample holds until the next, and the last until `end`. */
export function seatChart(history, end, quota) {
  const start = Math.min(
    Math.max(history[0]?.at ?? end, end - SPANS[state.span]),
    end - SHORTEST_MS,
  );
  const steps = history
    .map((sample, place) => ({ ...sample, until: history[place + 1]?.at ?? end }))
    .filter(({ until }) => until >= start);
  const top = Math.max(1, quota, ...steps.flatMap(({ seats, target }) => [seats, target]));
  const x = (at) => (100 * Math.max(0, at - start)) / (end - start);
  const y = (seats) => 100 - (100 * seats) / top;
  const line = (field) => steps.map((step) => `V${y(step[field])}H${x(step.until)}`).join("");
  const from = (height) => `M${x(steps[0].at)} ${height}`;
  const pointedAt = start + ((end - start) * state.pointed) / 100;
  const pointed = state.pointed !== null && steps.findLast(({ at }) => at <= pointedAt);
  const most = Math.max(0, ...steps.map(({ seats }) => seats));
  return h(
    "figure.chart",
    h("div.scale.muted", h("span", top), h("span", "0")),
    h(
      "svg",
      {
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        onpointermove: point,
        onpointerleave: () => set(state, { pointed: null }),
        "aria-label": `At most ${count(most, "seat")} since ${moment(start)}`,
      },
      h("path.grid", { d: "M0 0H100M0 50H100M0 100H100" }),
      steps.length > 0 && [
        h("path.area", { d: `${from(100)}${line("seats")}V100Z` }),
        h("path.target", { d: from(y(steps[0].target)) + line("target") }),
        h("path.seats", { d: from(y(steps[0].seats)) + line("seats") }),
      ],
      pointed && h("path.pointer", { d: `M${state.pointed} 0V100` }),
    ),
    h(
      "figcaption.muted",
      h("span", moment(start)),
      h(
        "span.legend",
        pointed && h("strong", moment(pointedAt)),
        h("span.seats", "Seats", pointed && ` ${pointed.seats}`),
        h("span.target", "Target", pointed && ` ${pointed.target}`),
      ),
      h("span", moment(end)),
    ),
  );
}
