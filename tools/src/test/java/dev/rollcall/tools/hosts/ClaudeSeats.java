package dev.rollcall.tools.hosts;

import dev.rollcall.tools.testing.Checkout;
import java.io.IOException;
import java.nio.file.Files;

/** The manual's swarm of Claude Code seats. */
final class ClaudeSeats {
  private ClaudeSeats() {}

  /** Its command, with worktrees, no wait for a raise, and leave to run {@code work.sh}. */
  static String init(int quota) throws IOException {
    String manual = Files.readString(Checkout.PROJECT.resolve("docs/agents.md"));
    int start = manual.indexOf("rollcall swarm shop init");
    return manual
        .substring(start, manual.indexOf("```", start))
        .replace(
            "--quota 4", "--quota " + quota + " --seat-memory 1MiB --worktree --raise-after 0s")
        .replace("--permission-mode", "--allowedTools \"Bash(sh work.sh:*)\" --permission-mode");
  }
}
