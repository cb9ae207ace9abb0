// Ages, times and counts, as people read them.

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { weekday: "long", month: "long", day: "numeric" });
const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "numeric",
});

export function age(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  if (seconds >= 2 * 86_400) return `${Math.floor(seconds / 86_400)} days`;
  if (seconds >= 3600) return `${Math.floor(seconds / 3600)} h`;
  return seconds >= 60 ? `${Math.floor(seconds / 60)} min` : `${seconds} s`;
}

export const ago = (ms) => (ms < 5000 ? "just now" : `${age(ms)} ago`);

export const since = (ts) => ago(Date.now() - ts);

export const time = (ts) => TIME.format(ts);

export function day(ts) {
  const name = DAY.format(ts);
  return name === DAY.format(Date.now()) ? "Today" : name;
}

/** The time, and the date too unless it is today's. */
export const moment = (ts) => (day(ts) === "Today" ? time(ts) : MOMENT.format(ts));

export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** A UUID's first group tells it from its siblings, and an agent's mailbox needs no random end. */
export const shortId = (id) =>
  id
    .replace(/^([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, "$1")
    .replace(/^(.+\..+)\.[0-9a-f]{6}$/, "$1");

/** To the conversation with a key, or with PROJECT/AGENT. */
export const mailLink = (id) => `#/mail/${encodeURIComponent(id)}`;

export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20
    ? `${Math.round(bytes / 1024)} KiB`
    : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export const hostOf = (url) => url.replace(/^\w+:\/\//, "");

export const newId = () => crypto.randomUUID().replaceAll("-", "");

/** Whether a person reads that mailbox, and no agent. */
export const isPersons = (session) => session === "person" || session === "dashboard";

export const sessionOf = (address) => address.split("#")[1];
