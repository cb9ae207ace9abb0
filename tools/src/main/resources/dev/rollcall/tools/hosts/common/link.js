// Carries a host's events to `rollcall mcp`, and its wakes back. The server makes every decision.
import { randomUUID } from "node:crypto";
import { readlinkSync, statSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const LAUNCHER = "@LAUNCHER@";
const HOST = "@HOST@";
const RETRY_MS = 250;
const TRIES_WHILE_STARTING = 40;
const PATIENCE_MS = 500;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms).unref());

/** Sends one event, and hands over each line of the answer. Null if no server listens. */
function dial(link, verb, event, onLine) {
  try {
    const path = readlinkSync(join(homedir(), ".cache", "rollcall", "links", link));
    if (statSync(path).uid !== process.getuid()) return null;
    const socket = connect(path).on("error", () => {});
    socket.unref();
    createInterface({ input: socket }).on("line", onLine).on("error", () => {});
    socket.write(`${verb}\n${JSON.stringify(event)}`);
    return socket;
  } catch {
    return null;
  }
}

/** Says that someone looks at the session, and takes its wakes, until the result is called. */
export function attend(link, session_id, wake) {
  let socket;
  const hold = () => {
    if (socket && !socket.destroyed) return;
    socket = dial(link, "attend", { session_id }, async (notice) => {
      try {
        await wake(notice);
      } catch {
        // The server sees that no turn began.
      }
    });
  };
  const timer = setInterval(hold, 1000).unref();
  hold();
  return () => {
    clearInterval(timer);
    socket?.destroy();
  };
}

/** A server for the host to start: its command, its link, and a way to report to it. */
export function server(link = `${HOST}-${randomUUID()}`) {
  let reports = Promise.resolve();
  let tries = TRIES_WHILE_STARTING;

  async function deliver(event) {
    let answer = "{}";
    let socket;
    while (!(socket = dial(link, "report", event, (line) => (answer = line))) && tries-- > 0) {
      await pause(RETRY_MS);
    }
    if (socket) await new Promise((closed) => socket.ref().on("close", closed));
    const { hookSpecificOutput: said, systemMessage: forPerson } = JSON.parse(answer);
    return { forAgent: said?.additionalContext, forPerson, stop: said?.permissionDecisionReason };
  }

  /** Events go in order, but the host never waits long for one. */
  async function report(hook_event_name, session_id, fields) {
    const event = { hook_event_name, session_id, ...fields };
    const answer = (reports = reports.then(() => deliver(event)).catch(() => ({})));
    const inTime = await Promise.race([answer, pause(PATIENCE_MS)]);
    if (!inTime) answer.then(({ forAgent }) => forAgent && report("NoticeMissed", session_id));
    return inTime ?? {};
  }

  return { command: [LAUNCHER, "mcp", "--host", HOST, "--link", link], link, report };
}
