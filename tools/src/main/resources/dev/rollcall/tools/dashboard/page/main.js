// The frame around the views: navigation, and how the connection stands.

import { h, patch } from "./dom.js";
import { notifyOfNew } from "./notify.js";
import { advice, closeDialogs, dot, empty, icon } from "./parts.js";
import { drawWith, redraw } from "./redraw.js";
import { dropUnwatched, enter, link, refresh, watch } from "./server.js";
import { devicesView } from "./views/devices.js";
import { mailView } from "./views/mail.js";
import { needsView } from "./views/needs.js";
import { pairingView } from "./views/pairing.js";
import { projectView } from "./views/project.js";
import { rollView } from "./views/roll.js";
import { hostOf } from "./words.js";

const VIEWS = new Map([
  ["needs", needsView],
  ["roll", rollView],
  ["mail", mailView],
  ["pairing", pairingView],
  ["devices", devicesView],
  ["project", projectView],
]);

function page() {
  const home = {
    standing: watch("sync"),
    attention: watch("attention", {}, { everyMs: 2000 }),
    roll: watch("roll", {}, { everyMs: 3000 }),
    conversations: watch("conversations"),
    projects: watch("projects", {}, { everyMs: 3000 }),
  };
  if (link.state === "locked") return h("main.alone", locked());
  const [, name, ...path] = location.hash.split("/").map(decoded);
  const current = VIEWS.has(name) ? name : "needs";
  const unread = (home.conversations.value ?? []).reduce((sum, each) => sum + each.unread, 0);
  const requests = home.standing.value?.requests.length ?? 0;
  const needs = home.attention.value?.items;
  if (needs) notifyOfNew(needs);
  document.title = needs?.length > 0 ? `(${needs.length}) Rollcall` : "Rollcall";
  const place = current === "project" && path[0] ? `project/${path[0].toLowerCase()}` : current;
  const projects = home.projects.value ?? [];
  const entry = (view, title, picture, waiting) =>
    h(
      "a.view",
      { href: `#/${view}`, "aria-current": view === place ? "page" : null },
      icon(picture),
      h("span.name", title),
      waiting > 0 && h("span.badge", waiting),
    );
  return [
    h(
      "aside.side",
      h("div.brand", h("img", { src: "icon.svg", alt: "" }), h("span", "Rollcall")),
      h(
        "nav",
        { "aria-label": "Views" },
        entry("needs", "Needs you", "bell", needs?.length),
        entry("roll", "Roll", "roll"),
        entry("mail", "Mail", "mail", unread),
        entry("pairing", "Pairing", "key", requests),
        entry("devices", "Devices", "device"),
        projects.length > 0
          ? [h("h2", "Projects"), projects.map((project) => projectEntry(project, place))]
          : entry("project", "Projects", "project"),
      ),
      footer(home.standing.value),
    ),
    h(
      "main",
      { key: current, class: current },
      banner(home.standing),
      VIEWS.get(current)(home, ...path),
    ),
  ];
}

/** A name leads to one relay's project, so its twin on another is listed and cannot be opened. */
const projectEntry = ({ name, relay, reachable, twin, hidden }, place) =>
  h(
    "a",
    {
      href: hidden ? null : `#/project/${name}`,
      class: (hidden || !reachable) && "outdated",
      title: hidden
        ? `To open it, run the dashboard with only the relay ${relay}.`
        : !reachable && `${relay} does not answer.`,
      "aria-current": !hidden && place === `project/${name}` ? "page" : null,
    },
    icon(reachable ? "project" : "alert"),
    h("span.name", name, twin && h("small.name", hostOf(relay))),
  );

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const locked = () =>
  empty(
    "key",
    "This browser needs a new link",
    "Each link works once. The terminal that runs the dashboard shows the newest one.",
    "rollcall dashboard",
  );

function footer(standing) {
  const relay = ({ url, problem }) =>
    h(
      "li",
      { title: problem ?? url },
      dot(link.state === "stopped" ? "unknown" : problem ? "unreachable" : "live"),
      h("span.name", hostOf(url)),
    );
  return h(
    "footer",
    h(
      "div",
      h("strong.name", standing?.name),
      h("ul.muted", { "aria-label": "Relays" }, standing?.relays.map(relay)),
    ),
    h(
      "button.quiet.square",
      { "aria-label": "Light or dark", onclick: switchTheme },
      icon("theme"),
    ),
  );
}

function banner({ value, problem }) {
  const say = (title, detail) =>
    h(
      "div.banner",
      { role: "alert" },
      icon("alert"),
      h("p", h("strong", title), " ", advice(detail)),
    );
  if (link.state === "stopped") {
    return say(
      "The dashboard has stopped.",
      "This is what it last showed. Run `rollcall dashboard` to go on.",
    );
  }
  if (problem) return say("Rollcall cannot work.", problem.detail);
  const failing = value?.relays.filter((relay) => relay.problem) ?? [];
  if (failing.length === 0) return null;
  return say(
    failing.length === value.relays.length
      ? "Cut off, and still trying."
      : "Some mail may be late.",
    failing.map((relay) => relay.problem).join(" "),
  );
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function focusSearch(event) {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("input[type=search]")?.focus();
  }
}

/** By the second click another button may have moved under the pointer. */
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

function navigate() {
  closeDialogs();
  enter().then(redraw);
}

if (localStorage.getItem("theme")) {
  document.documentElement.dataset.theme = localStorage.getItem("theme");
}
addEventListener("hashchange", navigate);
addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("keydown", focusSearch);
document.addEventListener("visibilitychange", refresh);
await enter();
drawWith(() => {
  const focused = document.activeElement;
  patch(document.getElementById("app"), [page()]);
  // A row that changes its place loses the focus on the way.
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  closeDialogs("[data-unwanted]");
  dropUnwatched();
});
