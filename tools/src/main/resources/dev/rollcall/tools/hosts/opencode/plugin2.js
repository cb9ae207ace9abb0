// Connects the opencode 2.x service to Rollcall: one server for the sessions of a folder.
import { server } from "./link.js";

const EVENTS = {
  "session.execution.started": "TurnStart",
  "session.execution.succeeded": "Stop",
  "session.execution.failed": "StopFailure",
  "session.execution.interrupted": "StopFailure",
  "session.deleted": "SessionEnd",
  "permission.asked": "PermissionRequest",
  "permission.replied": "PermissionReply",
};

async function setup(ctx) {
  const rollcall = server();
  // This folder's sessions, each with the one that the person started.
  const roots = new Map();

  async function rootOf(sessionID) {
    if (!roots.has(sessionID)) {
      const { parentID } = await ctx.session.get({ sessionID });
      roots.set(sessionID, parentID ? await rootOf(parentID) : sessionID);
    }
    return roots.get(sessionID);
  }

  async function report(event, sessionID, fields) {
    const root = await rootOf(sessionID);
    const agent_id = root === sessionID ? undefined : sessionID;
    const answer = await rollcall.report(event, root, { ...fields, agent_id });
    const text = answer.forAgent ?? answer.forPerson;
    if (text) await ctx.session.synthetic({ sessionID, text, description: text, resume: false });
    return answer;
  }

  const quietly = (handler) => (event) => handler(event).catch(() => {});

  await ctx.mcp.transform((servers) =>
    servers.set("rollcall", { type: "local", command: rollcall.command, codemode: false }),
  );
  await ctx.session.hook(
    "prompt",
    quietly(async ({ sessionID, prompt }) => {
      await report("UserPromptSubmit", sessionID, { prompt: prompt.text });
    }),
  );
  const before = quietly(async ({ tool, sessionID, input }) => {
    if (tool.startsWith("rollcall_")) input._conversation = await rootOf(sessionID);
    return report("PreToolUse", sessionID, { tool_name: tool, tool_input: input });
  });
  await ctx.tool.hook("execute.before", async (call) => {
    const answer = await before(call);
    if (answer?.stop) throw new Error(answer.stop);
  });
  await ctx.tool.hook(
    "execute.after",
    quietly(async ({ sessionID }) => void (await report("PostToolUse", sessionID))),
  );

  const stop = new AbortController();
  const follow = quietly(async () => {
    for await (const { type, data } of ctx.event.subscribe({ signal: stop.signal })) {
      if (type in EVENTS && roots.has(data.sessionID)) {
        report(EVENTS[type], data.sessionID, { tool_name: data.action }).catch(() => {});
      }
    }
  });
  follow();
  return () => stop.abort();
}

export default { id: "rollcall", setup };
