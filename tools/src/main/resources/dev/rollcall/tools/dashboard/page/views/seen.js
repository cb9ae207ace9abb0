// A message to the person counts as read once its end has stood in view, in a window with the focus.

import { act } from "../server.js";

const GLANCE_MS = 600;

const marking = {};
let conversation = null;
let glimpsed = [];

/** Names whose messages the open conversation holds. */
export function markWhenSeen(id) {
  conversation = id;
}

function inView() {
  const frame = document.querySelector(".scroller")?.getBoundingClientRect();
  if (!frame || document.hidden || !document.hasFocus()) return [];
  return [...document.querySelectorAll("[data-unseen]")]
    .filter((message) => {
      const { bottom } = message.querySelector(".bubble").getBoundingClientRect();
      return bottom > frame.top + 20 && bottom <= Math.min(frame.bottom, innerHeight);
    })
    .map((message) => message.dataset.unseen);
}

setInterval(() => {
  const now = inView();
  const ids = now.filter((id) => glimpsed.includes(id));
  glimpsed = now;
  if (ids.length > 0) act(marking, "seen", { conversation, ids });
}, GLANCE_MS);
