// Connects Cline to Rollcall. Cline tells no server which session it serves, so the plugin runs
// one for each session, and offers its tools as its own.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { attend, server } from "../rollcall/link.js";

// Cline turns a plugin off if its setup takes 4 seconds.
const SETUP_MS = 3200;
const LAST_TOOLS = join(homedir(), ".cache", "rollcall", "cline-tools.json");

/** Starts the server, and speaks as much MCP as its tools need. */
function connect([command, ...args], cwd) {
  const env = { ...process.env };
  // Cline sets this in its hub, which has the environment of whichever terminal came first.
  if (env.CLINE_NO_INTERACTIVE) delete env.ROLLCALL_SESSION;
  const child = spawn(command, args, { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const waiting = new Map();
  const gone = new Promise((resolve) => child.on("close", resolve).on("error", resolve)).then(
    () => ({ error: { message: "Rollcall's server has stopped. Tell the user." } }),
  );
  let ids = 0;

  child.stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on("line", (line) => {
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  async function request(method, params) {
    send({ id: ++ids, method, params });
    const { result, error } = await Promise.race([new Promise((r) => waiting.set(ids, r)), gone]);
    if (error) throw new Error(error.message);
    return result;
  }

  const clientInfo = { name: "cline", version: "1" };
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
  const ready = request("initialize", hello).then(() => send({ method: "notifications/initialized" }));
  return {
    request: (method, params) => ready.then(() => request(method, params)),
    close: () => child.stdin.end(),
  };
}

/** The server's tools, or the last ones if it is slow to start. */
async function toolsOf(mcp) {
  const listed = mcp.request("tools/list", {}).then(({ tools }) => tools);
  listed.then((tools) => writeFileSync(LAST_TOOLS, JSON.stringify(tools))).catch(() => {});
  const late = new Promise((resolve) => setTimeout(resolve, SETUP_MS));
  return (await Promise.race([listed, late])) ?? JSON.parse(readFileSync(LAST_TOOLS, "utf8"));
}

// Cline loads this module anew for each session.
let report = async () => ({});

async function setup(api, { session, cwd, emitEvent, onDispose }) {
  const sessionId = session?.sessionId;
  if (!sessionId) return;
  const rollcall = server();
  const mcp = connect(rollcall.command, cwd);
  const leave = attend(rollcall.link, sessionId, (prompt) =>
    emitEvent("steer_message", { sessionId, prompt }),
  );
  onDispose(() => {
    leave();
    mcp.close();
  });
  report = (event, { parentAgentId }, fields) =>
    rollcall.report(event, sessionId, { ...fields, agent_id: parentAgentId });
  report("SessionStart", {});

  for (const { name, description, inputSchema } of await toolsOf(mcp)) {
    const execute = async (input) => {
      const { content, isError } = await mcp.request("tools/call", { name, arguments: input });
      if (isError) throw new Error(content[0].text);
      return content[0].text;
    };
    api.registerTool({ name: `rollcall__${name}`, description, inputSchema, execute, retryable: false });
  }
}

const context = ({ forAgent }) => (forAgent ? { appendContext: forAgent } : undefined);

const hooks = {
  async beforeRun({ snapshot }) {
    const prompt = snapshot.messages.at(-1)?.content.map(({ text }) => text ?? "").join("");
    return context(await report("UserPromptSubmit", snapshot, { prompt }));
  },
  async beforeTool({ snapshot, toolCall, input }) {
    const call = { tool_name: toolCall.toolName, tool_input: input };
    const { stop } = await report("PreToolUse", snapshot, call);
    return stop ? { skip: true, reason: stop } : undefined;
  },
  afterTool: async ({ snapshot }) => context(await report("PostToolUse", snapshot)),
  afterRun: async ({ snapshot }) => void (await report("Stop", snapshot)),
};

export default { name: "rollcall", manifest: { capabilities: ["hooks", "tools"] }, setup, hooks };
