// The home's conversations, and the chosen one's messages.

import { h } from "../dom.js";
import { advice, avatar, awaiting, complaint, dot, empty, icon, searchBox, tag } from "../parts.js";
import { set } from "../redraw.js";
import { act, watch } from "../server.js";
import { age, day, isPersons, mailLink, sessionOf, shortId, time } from "../words.js";
import { choose, composer, draftFor, focusBox, replyTo } from "./composer.js";
import { attachments } from "./files.js";
import { markWhenSeen } from "./seen.js";

const PAGE = 100;
const STATUSES = {
  pending: ["clock", "Pending", "No relay has it yet. It is kept, and sent when one answers."],
  bus_accepted: ["tick", "Queued", "A relay has it, and nothing more is known."],
  delivered: ["ticks", "Delivered", "Their machine has stored it."],
  read: ["ticks", "Read", "They, or their agent, took it."],
  expired: ["alert", "Expired", "It was still unread when its time ran out."],
  rejected: ["alert", "Rejected", "It was refused."],
};

/** What the person was doing in each conversation, drafts included. */
const threads = new Map();

export function mailView({ standing, conversations, roll }, id, session) {
  if (!conversations.value) return awaiting(conversations, "your mail");
  const listed = new Map(roll.value?.identities.map((each) => [each.key, each.sessions]));
  const named = conversations.value.map((each) => ({
    ...each,
    title: title(each, standing.value),
  }));
  const sessionsOf = (whose) => (roll.problem ? [] : (listed.get(whose) ?? []));
  const chosen = named.find((each) => each.id === id) ?? unwritten(id);
  return h(
    "div.panes",
    { class: chosen && "chosen" },
    h(
      "section.conversations",
      h("h1", "Mail"),
      h(
        "ul",
        named.map((each) => entry(each, sessionsOf(each.id), each === chosen)),
      ),
    ),
    chosen
      ? thread(chosen, { sessions: listed.get(id) ?? [], current: !roll.problem }, session)
      : h("section.thread", unchosen(conversations)),
  );
}

const unwritten = (id) => id?.includes("/") && { id, title: id, paired: true };

const title = ({ key, peer }, home) =>
  peer === "self" && home ? `${home.name} (here)` : (peer ?? key.slice(0, 8));

const unchosen = (conversations) =>
  conversations.value.length > 1
    ? empty(
        "mail",
        "Choose a conversation",
        "You see what your agents write and receive. Looking takes nothing from them.",
      )
    : empty("mail", "No peers yet", [
        "You can write to this machine's own agents. To reach another's, ",
        h("a", { href: "#/pairing" }, "pair with it"),
        ".",
      ]);

const entry = (conversation, sessions, current) =>
  h(
    "li",
    { key: conversation.id },
    h(
      "a",
      { href: mailLink(conversation.id), "aria-current": current ? "page" : null },
      h(
        "span.face",
        avatar(conversation.title, conversation.key),
        sessions[0] && dot(sessions[0].presence),
      ),
      h(
        "strong.name",
        conversation.title,
        !conversation.paired && [" ", tag("not paired", "away")],
      ),
      h("span.muted.when", conversation.ts > 0 && age(Date.now() - conversation.ts)),
      h("span.name.muted", conversation.preview || "No recent mail"),
      conversation.unread > 0 && h("span.badge", { title: "Unread by you" }, conversation.unread),
    ),
  );

function thread(conversation, listing, session) {
  const { id } = conversation;
  const agent = agentBehind(id);
  const state = threads.get(id) ?? {
    words: "",
    limit: PAGE,
    whole: [],
    draft: draftFor(conversation),
    resending: {},
  };
  threads.set(id, state);
  state.listing = listing;
  if (session) {
    // Acted on once and then taken out of the address, so that the same link works again.
    choose(state.draft, session);
    history.replaceState(null, "", mailLink(id));
  }
  if (session || document.querySelector(".thread")?.dataset.id !== id) focusBox();
  const { words, limit, whole } = state;
  const feed = watch("messages", { conversation: id, words, limit, whole }, { subject: id });
  markWhenSeen(id);
  return h(
    "section.thread",
    { key: id, "data-id": id },
    h(
      "header",
      h(
        "a.button.quiet.square.back",
        { href: "#/mail", "aria-label": "All conversations" },
        icon("back"),
      ),
      avatar(conversation.title, conversation.key ?? agent?.value?.address ?? "0"),
      h(
        "div",
        h("h2.name", conversation.title),
        h("p.muted.name", id.includes("/") ? standingOf(agent) : presence(listing)),
      ),
      searchBox(state, "Search this mail"),
    ),
    h(
      "div.scroller",
      { tabindex: 0, role: "log", "aria-label": "Messages" },
      messages(feed, state),
    ),
    complaint(state.resending.problem),
    conversation.paired ? composer(state.draft, conversation, listing) : unpaired(conversation),
  );
}

const unpaired = ({ key }) =>
  h(
    "p.composer.muted",
    "You are not paired with them, so their answer would be refused. ",
    h("a", { href: `#/pairing/${key}` }, "Ask to pair"),
  );

function agentBehind(id) {
  const [project, agent] = id.split("/");
  return agent && !agent.startsWith("@")
    ? watch("project/agent", { project, agent }, { subject: id, everyMs: 3000 })
    : null;
}

function standingOf(agent) {
  if (!agent) return "A member, who wrote without joining";
  if (!agent.value) return agent.problem && advice(agent.problem.detail);
  const { state, owner, card } = agent.value;
  return [state, owner, card].filter(Boolean).join(" · ");
}

function presence({ sessions, current }) {
  if (!current) return "No relay says who is there";
  const groups = Object.entries(Object.groupBy(sessions, (session) => session.presence));
  return (
    groups.map(([name, group]) => `${group.length} ${name}`).join(", ") || "No session is listed"
  );
}

function messages(feed, state) {
  if (!feed.value) return awaiting(feed, "the messages");
  const { messages: all, more } = feed.value;
  if (all.length === 0 && !more) {
    return state.words
      ? empty("search", "No message matches", "A message must hold every word.")
      : empty("mail", "Nothing yet", "What you write is sealed: the relay cannot read it.");
  }
  const byId = new Map(all.map((mail) => [mail.id, mail]));
  const earlier = () => set(state, { limit: state.limit + PAGE });
  return h(
    "ol.messages",
    more && h("li.day", h("button", { onclick: earlier }, "Show earlier")),
    all.flatMap((mail, place) => [
      (place === 0 || day(mail.ts) !== day(all[place - 1].ts)) &&
        h("li.day.muted", { key: `day ${mail.id}` }, day(mail.ts)),
      message(mail, byId.get(mail.in_reply_to), state),
    ]),
  );
}

function message(mail, answered, state) {
  const from = who(mail.from, mail.outgoing);
  const to = who(mail.to, !mail.outgoing);
  const showAll = () => set(state, { whole: [...state.whole, mail.id] });
  const side = mail.outgoing ? "out" : "in";
  return h(
    "li.message",
    {
      key: mail.id,
      class: mail.kind === "text" ? side : "aside",
      "data-unseen": mail.unseen && !mail.shortened && mail.id,
    },
    h("p.route.muted", mail.kind === "notice" ? ["Notice for ", to] : [from, " → ", to]),
    h(
      "div.bubble",
      answered && h("blockquote.name", answered.text.slice(0, 200)),
      h("p", { dir: "auto" }, mail.kind === "notice" ? advice(mail.text) : mail.text),
      mail.shortened && h("button.link", { onclick: showAll }, "Show all"),
      attachments(mail.attachments, { id: mail.id }),
    ),
    h(
      "p.meta.muted",
      h("time", time(mail.ts)),
      mail.outgoing ? progress(mail, state) : reception(mail, state),
    ),
  );
}

function who(address, ours) {
  const session = sessionOf(address);
  if (!isPersons(session)) return shortId(session);
  return h("strong", ours ? "you" : "their person");
}

function progress(mail, state) {
  const [picture, word, meaning] = STATUSES[mail.status];
  const failed = mail.status === "expired" || mail.status === "rejected";
  return [
    h(
      "span.status",
      { class: mail.status, title: meaning },
      icon(picture),
      word,
      mail.reason && `: ${mail.reason}`,
    ),
    mail.replaced_by ? h("span", "Sent again") : failed && sendAgain(mail, state),
  ];
}

/** Where its session is not live, the person chooses among that one and those who are. */
function sendAgain(mail, { listing, resending }) {
  const button = (label, session) =>
    h(
      "button.link",
      {
        disabled: Boolean(resending.busy),
        onclick: () => act(resending, "resend", { id: mail.id, session }),
      },
      label,
    );
  const was = sessionOf(mail.to);
  const live = listing.sessions.filter((it) => it.presence === "live").map((it) => it.session_id);
  if (isPersons(was) || mail.peer?.includes("/") || live.includes(was)) return button("Send again");
  return h(
    "span.again",
    `${shortId(was)} is not live. Send again to:`,
    mail.peer !== "self" && button("their person", "person"),
    live.slice(0, 4).map((session) => button(shortId(session), session)),
    button(`${shortId(was)} anyway`),
  );
}

function reception(mail, state) {
  const reply = () => replyTo(state.draft, mail);
  const waiting = `Waits for ${shortId(sessionOf(mail.to))}`;
  return [
    mail.status === "delivered" && (mail.unseen ? tag("New", "accent") : tag(waiting, "away")),
    mail.kind === "text" && h("button.link", { onclick: reply }, "Reply"),
  ];
}
