// The browser's notifications, for a person who is looking elsewhere.

import { redraw } from "./redraw.js";
import { count } from "./words.js";

let known = null;

export const canAskToNotify = () => globalThis.Notification?.permission === "default";

export const askToNotify = () => Notification.requestPermission().then(redraw);

/** Says only who and which kind, since a lock screen may show it. */
export function notifyOfNew(items) {
  const fresh = known ? items.filter(({ id }) => !known.has(id)) : [];
  known ??= new Set();
  for (const { id } of items) known.add(id);
  if (fresh.length === 0 || document.hasFocus()) return;
  if (globalThis.Notification?.permission !== "granted") return;
  const [{ id, kind, from }] = fresh;
  const others = fresh.length > 1 ? `, and ${count(fresh.length - 1, "other")}` : "";
  // Under one tag, several open tabs show it once.
  const shown = new Notification("Rollcall needs you", {
    body: `${from}: ${kind}${others}`,
    tag: id,
  });
  shown.onclick = () => {
    location.hash = "#/needs";
    window.focus();
    shown.close();
  };
}
