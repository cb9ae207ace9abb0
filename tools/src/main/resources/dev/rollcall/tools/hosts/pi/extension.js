// Connects pi to Rollcall: one server for each session.
import { attend, server } from "./link.js";

export default function (pi) {
  let report = async () => ({});
  let leave = () => {};
  const message = (content) => ({ customType: "rollcall", content, display: true });

  pi.on("session_start", ({ reason }, ctx) => {
    const session = ctx.sessionManager.getSessionId();
    const rollcall = server();
    const [command, ...args] = rollcall.command;
    pi.registerMcpServer("rollcall", { command, args, exposure: "direct" });
    report = (event, fields) => rollcall.report(event, session, fields);
    report("SessionStart", { source: reason === "new" ? "clear" : reason });
    leave = attend(rollcall.link, session, (notice) =>
      pi.sendMessage(message(notice), { triggerTurn: true, deliverAs: "followUp" }),
    );
  });
  pi.on("session_shutdown", () => leave());

  pi.on("input", async ({ text, source }) => {
    if (source === "extension") return;
    const { forAgent } = await report("UserPromptSubmit", { prompt: text });
    if (forAgent) pi.sendMessage(message(forAgent), { deliverAs: "nextTurn" });
  });
  pi.on("agent_start", () => void report("TurnStart"));
  pi.on("tool_call", async ({ toolName, input }) => {
    const { stop } = await report("PreToolUse", { tool_name: toolName, tool_input: input });
    if (stop) return { block: true, reason: stop };
  });
  pi.on("tool_execution_end", async () => {
    const { forAgent } = await report("PostToolUse");
    if (forAgent) pi.sendMessage(message(forAgent), { deliverAs: "steer" });
  });
  pi.on("ui_prompt_start", ({ kind }) => void report("PermissionRequest", { tool_name: kind }));
  pi.on("ui_prompt_end", () => void report("PermissionReply"));
  pi.on("agent_settled", async (_, ctx) => {
    const { forPerson } = await report("Stop");
    if (forPerson) ctx.ui.notify(forPerson, "warning");
  });
}
