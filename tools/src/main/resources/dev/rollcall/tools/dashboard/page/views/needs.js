// What needs the person, from all their devices.

import { h } from "../dom.js";
import { askToNotify, canAskToNotify } from "../notify.js";
import { advice, awaiting, complaint, empty, heading, tag } from "../parts.js";
import { bind, set } from "../redraw.js";
import { act } from "../server.js";
import { mailLink, since } from "../words.js";

const PAGE = 50;
/** Its name, its tone, and what the person can do about it elsewhere. */
const KINDS = {
  question: ["Question", "accent"],
  prompt: ["At a prompt", "away", "Answer it in that agent's own terminal."],
  budget: ["Wakes spent", "away", "Mail no longer wakes it. Look in on that agent."],
  silent: ["Silent holder", "failed"],
  finding: ["Finding", "away"],
  pairing: ["Asks to pair", "claimed"],
  mail: ["Mail", "claimed"],
};

const state = { limit: PAGE };
const answers = new Map();

export function needsView({ attention, projects }) {
  const top = heading(
    "Needs you",
    "From all your devices. Each goes by itself once its cause has.",
    canAskToNotify() && h("button.beside", { onclick: askToNotify }, "Notify me in this browser"),
  );
  if (!attention.value) return [top, awaiting(attention, "what needs you")];
  const { items, outdated } = attention.value;
  const showMore = () => set(state, { limit: state.limit + PAGE });
  // An answer that came too late is refused as its question goes, and the person must still hear.
  const late = [...answers].filter(([id, it]) => it.problem && !items.some((one) => one.id === id));
  return [
    top,
    outdated && complaint({ detail: `There may be more. ${outdated}` }),
    late.map(([id, { problem }]) =>
      h(
        "div.line",
        complaint(problem),
        h("button.link", { onclick: () => set(answers.get(id), { problem: null }) }, "Hide"),
      ),
    ),
    items.length > 0
      ? h(
          "ul.stack.needs",
          items.slice(0, state.limit).map((item) => card(item, projects.value ?? [])),
          items.length > state.limit && h("li", h("button", { onclick: showMore }, "Show more")),
        )
      : !outdated &&
        empty(
          "tick",
          "Nothing needs you",
          "Your agents' questions appear here, and so does an agent that is stuck. Try it:",
          "rollcall ask human 'Ship it?' --option Yes --option No",
        ),
  ];
}

function card(item, projects) {
  const { id, kind, from, text, ts } = item;
  const [name, tone, hint] = item.notice ? ["Notice", "away"] : (KINDS[kind] ?? [kind]);
  const answer = answers.get(id) ?? { text: "" };
  answers.set(id, answer);
  return h(
    "li.card.panel.need",
    { key: `${kind} ${id}`, class: tone },
    h(
      "header",
      tag(name),
      h("h2.name", item.notice && from === "self" ? "Rollcall" : from),
      h("span.muted.when", since(ts)),
    ),
    h("p.written.long", { dir: "auto", tabindex: text.length > 600 && 0 }, wording(item)),
    hint && h("p.muted", hint),
    complaint(answer.problem),
    actions(item, answer, projects),
  );
}

/** Only in Rollcall's own words do backticks mark a command. */
function wording({ kind, text, notice }) {
  if (kind === "pairing") return "Anyone can claim a name, so check their key before you accept.";
  return notice || kind === "silent" || kind === "budget" ? advice(text) : text;
}

const goTo = (href, label) => h("div", h("a.button", { href }, label));

function actions(item, answer, projects) {
  const { kind, from, conversation } = item;
  if (conversation) return goTo(mailLink(conversation), "Open");
  if (kind === "pairing") return goTo("#/pairing", "Compare the key");
  if (kind === "question" || kind === "mail") return answerForm(item, answer);
  const project = projects.find(({ name }) => name === from.split("/")[0]);
  return project && goTo(`#/project/${project.name}`, `Open ${project.name}`);
}

function answerForm({ id, kind, options }, answer) {
  if (answer.given) return h("p.muted", { role: "status" }, answer.given);
  const disabled = Boolean(answer.busy);
  const give = async (text) => {
    const reply = await act(answer, "answer", { id, text });
    const outcome = reply?.pending ? "Sent, and not yet taken" : "You answered";
    if (reply) set(answer, { given: `${outcome}: ${text}` });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    give(answer.text);
  };
  return [
    options.length > 0 &&
      h(
        "div.options",
        options.map((option) =>
          h("button.primary", { disabled, onclick: () => give(option) }, option),
        ),
      ),
    h(
      "form.fields",
      { onsubmit },
      h(
        "label.field",
        h("input", {
          required: true,
          dir: "auto",
          "aria-label": "Answer",
          placeholder: options.length > 0 ? "Or in your own words" : "Your answer",
          ...bind(answer, "text"),
        }),
      ),
      h("button", { disabled }, "Answer"),
      kind === "mail" &&
        h("button", { type: "button", onclick: () => act(answer, "dismiss", { id }) }, "Dismiss"),
    ),
  ];
}
