package dev.rollcall.tools.hosts;

import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import dev.rollcall.tools.hosts.settings.SettingsFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.tomlj.MutableTomlArray;
import org.tomlj.MutableTomlTable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlComment;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;

/** Codex's {@code config.toml}, edited so that comments and layout stay. */
final class CodexConfig {
  /** How long the daemon keeps a thread that nobody is attached to. */
  private static final String UNLOAD_DELAY = "thread_unload_delay_secs";

  private static final String UNLOAD_COMMENT =
      "Rollcall: mail must not wake a thread that you left";
  static final long DEFAULT_UNLOAD_SECONDS = 60;
  private static final String SERVERS = "mcp_servers";
  private static final String SERVER = SERVERS + "." + ServerEntry.NAME;

  private final SettingsFile file;
  private final TomlParseResult toml;
  private final MutableTomlTable additions = MutableTomlTable.create();
  private final List<String> details = new ArrayList<>();

  CodexConfig(Path path) throws IOException {
    file = SettingsFile.read(path);
    toml = Toml.parse(file.text());
    if (toml.hasErrors()) {
      TomlParseError error = toml.errors().get(0);
      throw file.unusable(
          "Invalid TOML at line " + error.position().line() + ": " + error.getMessage() + ".");
    }
    for (String table : List.of(SERVERS, SERVER, "features")) {
      if (toml.contains(table) && !toml.isTable(table)) {
        throw file.unusable(table + " should be a table.");
      }
    }
  }

  String serverCommand() {
    return toml.get(SERVER + ".command") instanceof String command ? command : "";
  }

  long unloadSeconds() {
    return toml.get(UNLOAD_DELAY) instanceof Long seconds ? seconds : DEFAULT_UNLOAD_SECONDS;
  }

  /** The second is the setting's older name. */
  List<String> hooksOff() {
    return Stream.of("features.hooks", "features.codex_hooks")
        .filter(setting -> Objects.equals(toml.get(setting), false))
        .map(setting -> file.switchesHooksOff(setting + " = false"))
        .toList();
  }

  /** Adds our server, or brings it up to date, with whatever the user has added to it. */
  void putServer(Launcher launcher, List<String> variables) {
    MutableTomlTable server = toml.getOrCreateTable(SERVER);
    MutableTomlTable before = MutableTomlTable.copyOf(server);
    // Codex expands nothing in a command.
    if (serverCommand().matches(".*[~$].*") || !launcher.keeps(serverCommand())) {
      server.set("command", launcher.path());
    }
    if (!(server.get("args") instanceof TomlArray args && args.toList().indexOf("mcp") == 0)) {
      server.set("args", List.of("mcp", "--host", "codex"));
    }
    if (!server.isArray("env_vars")) {
      server.set("env_vars", variables);
    }
    MutableTomlArray passedOn = server.getOrCreateArray("env_vars");
    variables.stream().filter(name -> !passedOn.toList().contains(name)).forEach(passedOn::add);
    if (!server.contains("default_tools_approval_mode")) {
      server.set("default_tools_approval_mode", "approve");
    }
    if (!Toml.equals(before, server)) {
      additions.set(SERVER, MutableTomlTable.copyOf(server));
      details.add("+ MCP server rollcall: " + serverCommand() + " mcp, with its tools approved");
    }
  }

  /**
   * Codex cannot say whether anyone looks at a thread, but it can unload those that nobody does.
   */
  void unloadDetachedThreads() {
    if (!toml.contains(UNLOAD_DELAY)) {
      toml.set(UNLOAD_DELAY, 0L).setCommentAfter(UNLOAD_DELAY, UNLOAD_COMMENT);
      additions.set(UNLOAD_DELAY, 0L);
      details.add("+ " + UNLOAD_DELAY + " = 0, so that mail cannot wake a thread that you left");
    }
  }

  void removeOurs() {
    if (toml.remove(SERVER) != null) {
      if (toml.getTableOrEmpty(SERVERS).isEmpty()) {
        toml.remove(SERVERS);
      }
      details.add("- MCP server rollcall");
    }
    TomlComment comment = toml.comment(UNLOAD_DELAY, TomlComment.Placement.AFTER);
    if (comment != null && comment.text().contains(UNLOAD_COMMENT)) {
      toml.remove(UNLOAD_DELAY);
      details.add("- " + UNLOAD_DELAY);
    }
  }

  List<FileChange> changes() {
    return details.isEmpty()
        ? List.of()
        : List.of(file.becomes(toml.toToml(), details, additions.toToml()));
  }
}
