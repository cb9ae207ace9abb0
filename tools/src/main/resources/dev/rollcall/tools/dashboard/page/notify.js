// The browser's notifications, for a person who is looking elsewhere.

import { redraw } from "./redraw.js";
import { count } from "./words.js";

let known = null;

export const canAskToNotify = () => globalThis.Notification?.permission === "default";

export const askToNotify = () => Notification.requestPermission().then(redraw);

// A finding that comes back has its old id, and a new time.
const keyOf = ({ id, ts }) => `${id} ${ts}`;

/** Says only who and which kind, since a lock screen may show it. */
export function notifyOfNew(items) {
  const fresh = known ? items.filter((item) => !known.has(keyOf(item))) : [];
  known ??= new Set();
  for (const item of items) known.add(keyOf(item));
  if (fresh.length === 0 || document.hasFocus()) return;
  if (globalThis.Notification?.permission !== "granted") return;
  const [{ kind, from }] = fresh;
  const others = fresh.length > 1 ? `, and ${count(fresh.length - 1, "other")}` : "";
  // Under one tag, several open tabs show it once.
  const shown = new Notification("Rollcall needs you", {
    body: `${from}: ${kind}${others}`,
    tag: keyOf(fresh[0]),
  });
  shown.onclick = () => {
    location.hash = "#/needs";
    window.focus();
    shown.close();
  };
}
