package dev.rollcall.client.internal.person;

import dev.rollcall.client.internal.home.HomeFolder;
import java.util.List;
import java.util.Optional;

/**
 * Tells a command that an agent runs from one that a person types. It guards against a slip, not a
 * will.
 */
public final class AgentHosts {
  // What hosts set for their commands. None is a setting that a person would export.
  private static final List<String> VARIABLES =
      List.of(
          "CLAUDECODE",
          "CLAUDE_CODE_SESSION_ID",
          "CLAUDE_PID",
          "CODEX_THREAD_ID",
          "CODEX_SANDBOX",
          "GEMINI_CLI",
          "QWEN_CODE",
          "QWEN_CODE_SESSION_ID",
          "COPILOT_AGENT_SESSION_ID",
          "OPENCODE",
          "KILO",
          "CLINE_ACTIVE",
          "PI_CODING_AGENT",
          "ROLLCALL_AGENT");

  private AgentHosts() {}

  public static Optional<String> variableIn(HomeFolder home) {
    return VARIABLES.stream().filter(name -> home.variable(name).isPresent()).findFirst();
  }
}
