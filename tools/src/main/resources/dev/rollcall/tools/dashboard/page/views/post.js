// The form for a new request.

import { h } from "../dom.js";
import { complaint, dialog, openDialog } from "../parts.js";
import { bind, set } from "../redraw.js";
import { postOnce, watch } from "../server.js";
import { newId } from "../words.js";

const blank = () => ({ id: newId(), text: "", priority: "normal", after: [], problem: null });
const form = { project: null, target: "", ...blank() };

/** What was typed stays until it is posted. */
export function showPostForm(project, earlier) {
  set(form, { project, after: earlier ? [summary(earlier)] : [], problem: null });
  openDialog("post");
}

const summary = ({ id, text }) => ({ id, title: text.trim().split("\n")[0].slice(0, 60) });

/** An input that offers what the project's agents answer to. */
export function targetField(project, label, props) {
  const targets = watch("project/targets", { project }, { subject: project, everyMs: 15_000 });
  return h(
    "label.field",
    label,
    h("input", { list: "targets", spellcheck: "false", autocomplete: "off", ...props }),
    h(
      "datalist",
      { id: "targets" },
      targets.value?.map((value) => h("option", { value })),
    ),
  );
}

export function postDialog(project, lanes = []) {
  const wanted = form.project === project;
  return dialog(
    {
      id: "post",
      "aria-label": "New request",
      wanted,
      onclose: () => set(form, { project: null }),
    },
    h("h2", "New request"),
    wanted && fields(project, lanes),
  );
}

async function post(event) {
  event.preventDefault();
  const { project, target, text, priority } = form;
  const after = form.after.map((each) => each.id);
  if (await postOnce(form, "project/post", { project, target, text, priority, after })) {
    set(form, { project: null, ...blank() });
  }
}

const fields = (project, lanes) =>
  h(
    "form.stack.form",
    { onsubmit: post },
    h(
      "label.field",
      "What is to be done",
      h("textarea", {
        rows: 5,
        required: true,
        autofocus: true,
        dir: "auto",
        placeholder: "The first line is its title",
        ...bind(form, "text"),
      }),
    ),
    h(
      "div.fields",
      targetField(project, "Who may take it", {
        required: true,
        placeholder: `cap:review, @member or ${project}/agent`,
        ...bind(form, "target"),
      }),
      h(
        "label.field.short",
        "Priority",
        h(
          "select",
          bind(form, "priority"),
          ["high", "normal", "low"].map((value) => h("option", { value }, value)),
        ),
      ),
    ),
    predecessors(lanes),
    complaint(form.problem),
    h("button.primary", { disabled: Boolean(form.busy) }, "Post"),
  );

function predecessors(lanes) {
  const offered = lanes
    .filter(({ name }) => name !== "finished")
    .flatMap(({ shown }) => shown)
    .filter(({ id }) => !form.after.some((each) => each.id === id));
  const add = ({ target }) =>
    set(form, { after: [...form.after, ...offered.filter(({ id }) => id === target.value)] });
  const remove = (gone) => set(form, { after: form.after.filter((each) => each !== gone) });
  return [
    offered.length > 0 &&
      h(
        "label.field",
        "Only after",
        h(
          "select",
          { value: "", oninput: add },
          h("option", { value: "" }, "Add a request that must be done first"),
          offered.map(({ id, title }) => h("option", { key: id, value: id }, title)),
        ),
      ),
    form.after.map((each) =>
      h(
        "div.line",
        { key: each.id },
        h("span.name", `After ${each.title}`),
        h("button.link", { type: "button", onclick: () => remove(each) }, "Remove"),
      ),
    ),
  ];
}
