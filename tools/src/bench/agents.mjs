// What Rollcall costs an agent host: the MCP server's start and memory, and a hook beside a bare
// JVM. Linux only. Usage: [JAVA_HOME=JDK] node agents.mjs PATH/TO/rollcall [IDLE_SECONDS]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";

const rollcall = resolve(process.argv[2]);
const idleSeconds = Number(process.argv[3] ?? 30);
const scratch = mkdtempSync(join(tmpdir(), "rollcall-bench"));
const { PATH, JAVA_HOME = "" } = process.env;
const jdk = (tool) => (JAVA_HOME ? join(JAVA_HOME, "bin", tool) : tool);
const env = {
  PATH,
  JAVA_HOME,
  HOME: scratch,
  ROLLCALL_HOME: join(scratch, "home"),
  CLAUDE_PID: `${process.pid}`,
};

const clientInfo = { name: "bench", version: "1" };
const JOINING = { project: "bench", name: "bench", caps: ["bench"] };

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function start(...args) {
  const child = spawn(rollcall, args, { env, cwd: scratch, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return { child, next: async () => JSON.parse((await lines.next()).value) };
}

async function timed(action) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

async function stop({ child }, signal) {
  child.kill(signal);
  await once(child, "exit");
}

function server() {
  const { child, next } = start("mcp", "--admin", "--host", "claude", "--as", "bench");
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const ask = (method, params) => (write({ id: 1, method, params }), next());
  const ready = ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  write({ method: "notifications/initialized" });
  async function call(name, args) {
    const { result } = await ask("tools/call", { name, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    return result.content[0].text;
  }
  return { child, ready, ask, call };
}

async function lifetimes() {
  const [starts, ends] = [[], []];
  for (let run = 0; run < 7; run++) {
    let mcp;
    starts.push(await timed(() => (mcp = server()).ready));
    await mcp.call("join_project", JOINING);
    ends.push(await timed(() => stop(mcp, "SIGINT")));
  }
  return { initialize_ms: median(starts), sigint_to_exit_ms: median(ends) };
}

async function hooks() {
  writeFileSync(join(scratch, "Bare.java"), "class Bare { public static void main(String[] a) {} }");
  execFileSync(jdk("javac"), ["Bare.java"], { env, cwd: scratch });
  const input = JSON.stringify({ hook_event_name: "PostToolUse", session_id: "bench" });
  const pairs = [];
  for (let run = 0; run < 41; run++) {
    pairs.push([
      await timed(() => execFileSync(rollcall, ["hook", "claude"], { env, input })),
      await timed(() => execFileSync(jdk("java"), ["Bare"], { env, cwd: scratch })),
    ]);
  }
  return {
    hook_ms: median(pairs.map(([hook]) => hook)),
    bare_jvm_ms: median(pairs.map(([, bare]) => bare)),
    hook_to_bare_jvm: median(pairs.map(([hook, bare]) => hook / bare)),
  };
}

async function inUse() {
  const mcp = server();
  const { result } = await mcp.ready.then(() => mcp.ask("tools/list"));
  await mcp.call("join_project", JOINING);
  const [, id] = (await mcp.call("post_request", { target: "cap:bench", text: "work" })).split(" ");
  await mcp.call("discover");
  await mcp.call("claim_request", { id });
  await mcp.call("complete_request", { id });
  await mcp.call("receive_messages");
  const sends = [];
  for (let run = 0; run < 51; run++) {
    sends.push(await timed(() => mcp.call("send_message", { to: "self#other", text: "hello" })));
  }
  const hookCosts = await hooks();
  await pause(idleSeconds * 1000);
  const status = readFileSync(`/proc/${mcp.child.pid}/status`, "utf8");
  const megabytes = (field) => (Number(status.match(`${field}:\\s+(\\d+)`)[1]) * 1024) / 1e6;
  await stop(mcp);
  return {
    tool_definition_bytes: Buffer.byteLength(JSON.stringify(result.tools)),
    send_message_ms: median(sends),
    ...hookCosts,
    idle_resident_mb: megabytes("VmRSS"),
    idle_unshared_mb: megabytes("RssAnon"),
  };
}

const broker = start("broker", "--listen", "127.0.0.1:0", "--json");
try {
  env.ROLLCALL_URL = (await broker.next()).url;
  execFileSync(rollcall, ["prepare"], { env });
  execFileSync(rollcall, ["project", "create", "bench"], { env });
  for (const [name, value] of Object.entries({ ...(await lifetimes()), ...(await inUse()) })) {
    console.log(name.padEnd(24), Number(value.toFixed(2)));
  }
} finally {
  await stop(broker);
  rmSync(scratch, { recursive: true });
}
