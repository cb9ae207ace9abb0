// Wakes a Copilot session for Rollcall, and reports Esc. Hooks report all else.
import { joinSession } from "@github/copilot-sdk/extension";
import { attend, server } from "./link.mjs";

const session = await joinSession({});
const { link, report } = server(`copilot-${session.sessionId}`);
let attending;

// Attending lists the session, which must wait for its first prompt. That may have come already.
function follow({ type }) {
  if (type !== "user.message") return;
  attending ??= attend(link, session.sessionId, (prompt) => session.send({ prompt }));
}

session.on(follow);
session.on("abort", () => void report("Interrupt", session.sessionId));
(await session.getEvents()).forEach(follow);
