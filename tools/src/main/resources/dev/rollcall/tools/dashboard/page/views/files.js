// Attachments. They are only ever saved, and never shown.

import { h } from "../dom.js";
import { complaint, icon } from "../parts.js";
import { act } from "../server.js";
import { size } from "../words.js";

const downloads = new Map();

/** `first` is how many of the id's files come before these. */
export function attachments(files, { id, project, first = 0 }) {
  if (files.length === 0) return null;
  const state = downloads.get(id) ?? {};
  downloads.set(id, state);
  const download = async (name, place) => {
    const bytes = await act(state, "download", { id, project, place: first + place });
    if (bytes) save(bytes, name);
  };
  return h(
    "div.files",
    files.map((file, place) =>
      h(
        "button",
        {
          title: `Download ${file.name}`,
          disabled: Boolean(state.busy),
          onclick: () => download(file.name, place),
        },
        icon("file"),
        h("span.name", file.name),
        h("span.muted.when", size(file.size)),
      ),
    ),
    complaint(state.problem),
  );
}

function save(bytes, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(bytes);
  link.download = name || "attachment";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
