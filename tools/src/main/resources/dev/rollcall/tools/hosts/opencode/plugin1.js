// Connects opencode 1.x, or Kilo, to Rollcall: one server for the sessions of a folder.
import { attend, server } from "./rollcall/link.js";

async function plugin({ client }) {
  const rollcall = server();
  const sessions = new Map();
  const parents = new Map();

  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const report = (event, id, fields) =>
    rollcall.report(event, rootOf(id), { ...fields, agent_id: parents.has(id) ? id : undefined });
  const toast = (message, variant) => client.tui.showToast({ body: { message, variant } });

  // A prompt that leaves out the agent or the tool rules would reset them.
  const prompt = (id, text) => ({
    path: { id },
    body: { ...sessions.get(id)?.settings, parts: [{ type: "text", text }] },
  });

  async function wake(id, notice) {
    await client.session.promptAsync(prompt(id, notice));
    const { data } = await client.session.get({ path: { id } });
    await toast(`Mail woke the session "${data.title}".`, "info");
  }

  const events = {
    "session.created": ({ info }) => info.parentID && parents.set(info.id, info.parentID),
    "session.deleted": ({ info }) => {
      sessions.get(info.id)?.leave();
      return sessions.delete(info.id) && report("SessionEnd", info.id);
    },
    "session.idle": async ({ sessionID }) => {
      const { forPerson } = sessions.has(sessionID) ? await report("Stop", sessionID) : {};
      if (forPerson) await toast(forPerson, "warning");
    },
    "permission.asked": (p) => report("PermissionRequest", p.sessionID, { tool_name: p.permission }),
    "permission.replied": (p) => report("PermissionReply", p.sessionID),
    "question.asked": (p) => report("PermissionRequest", p.sessionID, { tool_name: "question" }),
    "question.replied": (p) => report("PermissionReply", p.sessionID),
  };

  return {
    config: async (config) => {
      const entry = { ...config.mcp?.rollcall, type: "local", command: rollcall.command };
      config.mcp = { ...config.mcp, rollcall: entry };
    },
    event: async ({ event }) => void (await events[event.type]?.(event.properties)),
    "chat.message": async ({ sessionID: id, variant }, { message, parts }) => {
      const { data } = sessions.has(id) ? {} : await client.session.get({ path: { id } });
      if (data?.parentID) return void parents.set(id, data.parentID);
      const { agent, model, tools, system } = message;
      const leave = sessions.get(id)?.leave ?? attend(rollcall.link, id, (text) => wake(id, text));
      sessions.set(id, { leave, settings: { agent, model, variant, tools, system } });
      const typed = parts.find((part) => part.type === "text");
      const { forAgent } = await report("UserPromptSubmit", id, { prompt: typed?.text });
      if (forAgent && typed) typed.text += `\n\n${forAgent}`;
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool.startsWith("rollcall_")) args._conversation = rootOf(sessionID);
      const { stop } = await report("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (stop) throw new Error(stop);
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      const { forAgent } = await report("PostToolUse", sessionID);
      if (!forAgent) return;
      // Kilo would keep a prompt from the turn that runs.
      if (result.content) result.content.push({ type: "text", text: forAgent });
      else result.output += `\n\n${forAgent}`;
    },
    dispose: async () => sessions.forEach(({ leave }) => leave()),
  };
}

// opencode 2.x loads this file too, and calls only `setup`.
export default { id: "rollcall.1x", server: plugin, setup() {} };
