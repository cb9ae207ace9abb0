// The small pieces that views share.

import { h } from "./dom.js";
import { bind } from "./redraw.js";

const ICONS = {
  roll: "M4 6h.01M4 12h.01M4 18h.01M9 6h11M9 12h8M9 18h10",
  mail: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  key: "M12 15.5a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM11 12l9-9M17 6l3 3",
  project: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0zM15.5 15.5 20 20",
  branch: "M7 4v16M17 5v2c0 6-10 3-10 9",
  send: "M12 19V5M6 11l6-6 6 6",
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6 6 18",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17h.01",
  clock: "M20 12a8 8 0 1 1-16 0 8 8 0 0 1 16 0zM12 8v4l3 2",
  tick: "M5 13l4 4L19 7",
  ticks: "M2 13l4 4L16 7M12 16l1 1L23 7",
  bell: "M6 10a6 6 0 0 1 12 0v4l2 3H4l2-3zM10 20h4",
  device: "M5 6h14v10H5zM2 19h20",
  file: "M12 4v11M7 11l5 5 5-5M5 20h14",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

/** Each state has a shape as well as a colour. */
export const dot = (state) => h("span.dot", { class: state, role: "img", "aria-label": state });

export const tag = (text, tone) => h("span.tag", { class: tone }, text);

/** Coloured by the key, so that a look-alike name seldom gets the same colour. */
export function avatar(name, key) {
  const hue = Number.parseInt(key.slice(0, 4), 16) % 360;
  return h(
    "span.avatar",
    { vars: { hue }, "aria-hidden": true },
    [...name.split("/").at(-1)][0]?.toUpperCase(),
  );
}

/** In groups of eight digits, to compare by eye; it is copied as one word. */
export const fullKey = (key) =>
  h(
    "code.key",
    key.match(/.{8}/g).map((group) => h("span", group)),
  );

// Others' words, in quotation marks or behind "> "; or else a command.
const QUOTED_OR_COMMAND = /("(?:[^"\\\n]|\\.)*"|^> [^\n]*)|`([^`\n]+)`/m;

/** Rollcall's own advice, which puts commands between backticks. What it quotes stays text. */
export const advice = (text) =>
  text.split(QUOTED_OR_COMMAND).map((part, n) => (part && n % 3 === 2 ? h("code", part) : part));

export const heading = (title, about, ...more) =>
  h("header.heading", h("div", h("h1", title), h("p.muted", about)), more);

export const panel = (title, beside, ...content) =>
  h(
    "section.card.panel",
    { class: title.toLowerCase() },
    h("header", h("h2", title), beside),
    content,
  );

export const choice = (options) =>
  h(
    "div.choice",
    options.map(({ key, label, chosen, choose }) =>
      h("button", { key, "aria-pressed": chosen, onclick: choose }, label),
    ),
  );

/** It closes by itself once it is no longer `wanted`. */
export const dialog = ({ wanted, ...props }, title, ...content) =>
  h(
    "dialog.card",
    { closedby: "any", "data-unwanted": !wanted, ...props },
    h(
      "header",
      title,
      h(
        "button.quiet.square",
        { "aria-label": "Close", onclick: ({ target }) => target.closest("dialog").close() },
        icon("close"),
      ),
    ),
    content,
  );

/** After the drawing that is due, which fills it. A view that has several gives each an id. */
export const openDialog = (id) =>
  queueMicrotask(() => document.querySelector(id ? `dialog#${id}` : "dialog").showModal());

export function closeDialogs(which = "") {
  for (const open of document.querySelectorAll(`dialog[open]${which}`)) open.close();
}

/** Cut in the middle where it does not fit, since such names often differ only at their end. */
export const longName = (name) =>
  h("span.cut", { title: name }, h("span.name", name.slice(0, -6)), h("span", name.slice(-6)));

/** Pairs of a term and its fact, without those that have none. */
export const facts = (pairs) =>
  h(
    "dl",
    pairs.map(([term, fact]) => fact && [h("dt.muted", term), h("dd", fact)]),
  );

export const searchBox = (state, label) =>
  h(
    "label.search",
    icon("search"),
    h("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": label,
      ...bind(state, "words"),
    }),
  );

export const empty = (picture, title, about, ...commands) =>
  h(
    "div.empty",
    icon(picture),
    h("h2", title),
    h("p.muted", about),
    commands.map((command) => h("code.command", command)),
  );

export const complaint = (problem) =>
  problem && h("p.complaint", { role: "alert" }, advice(problem.detail));

/** What stands in for a feed that has no value yet. */
export const awaiting = ({ problem }, what) =>
  problem
    ? empty("alert", `Cannot show ${what}`, advice(problem.detail), "rollcall doctor")
    : h("p.loading.muted", { role: "status" }, `Loading ${what}…`);
