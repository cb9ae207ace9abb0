package dev.rollcall.tools.hosts.codex;

import static dev.rollcall.tools.hosts.codex.RunningCodex.UNLOAD_DELAY;
import static dev.rollcall.tools.hosts.common.Host.SERVER;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.settings.Change;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.SettingsFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Codex's {@code config.toml}, edited as text so that comments and layout stay. The result is
 * parsed again, and refused unless all that is not ours means what it did.
 */
final class CodexConfig {
  private static final String SERVERS = "mcp_servers";
  private static final String UNLOAD_LINE =
      UNLOAD_DELAY + " = 0 # Rollcall: mail must not wake a thread that you left\n";

  /** From the header of our table or a subtable, to the comments above the next one. */
  private static final String TABLE =
      "(?ms)\n?^[ \t]*\\[ *mcp_servers *\\. *[\"']?rollcall[\"']? *%s\\].*?\n"
          + "(?=(?:[ \t]*(?:#[^\n]*)?\n)*+(?:[ \t]*\\[|\\z))";

  private final SettingsFile file;
  private final ObjectNode before;
  private final List<String> details = new ArrayList<>();
  private String text;

  CodexConfig(Path path) throws IOException {
    file = SettingsFile.read(path);
    text = file.text().isEmpty() || file.text().endsWith("\n") ? file.text() : file.text() + "\n";
    try {
      before = parse(text);
    } catch (JsonProcessingException e) {
      String place = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      throw file.unusable("Invalid TOML" + place + ": " + e.getOriginalMessage() + ".");
    }
  }

  String serverCommand() {
    return before.path(SERVERS).path(SERVER).path("command").asText();
  }

  /** Adds our server, or brings it up to date, with whatever the user has added to it. */
  void putServer(Path launcher, List<String> variables) throws JsonProcessingException {
    JsonNode old = before.path(SERVERS).path(SERVER);
    Matcher table = Pattern.compile(TABLE.formatted("")).matcher(text);
    boolean found = table.find();
    ObjectNode server = Json.object();
    if (found && parse(table.group()).path(SERVERS).path(SERVER) instanceof ObjectNode written) {
      server = written;
    }
    ObjectNode unchanged = server.deepCopy();
    server.put("command", launcher.toString());
    if (!old.path("args").path(0).asText().equals("mcp")) {
      server.putArray("args").add("mcp").add("--host").add("codex");
    }
    Set<JsonNode> passedOn = new LinkedHashSet<>();
    old.path("env_vars").forEach(passedOn::add);
    variables.forEach(name -> passedOn.add(TextNode.valueOf(name)));
    server.putArray("env_vars").addAll(passedOn);
    server.putIfAbsent("default_tools_approval_mode", server.textNode("approve"));
    if (server.equals(unchanged)) {
      return;
    }
    String entry = "\n[mcp_servers.rollcall]\n" + new TomlMapper().writeValueAsString(server);
    text = found ? table.replaceFirst(Matcher.quoteReplacement(entry)) : text + entry;
    details.add("+ MCP server " + SERVER + ": " + launcher + " mcp, with its tools approved");
  }

  /**
   * Codex cannot say whether anyone looks at a thread, but it can unload those that nobody does.
   */
  void unloadDetachedThreads() {
    if (!before.has(UNLOAD_DELAY)) {
      text = UNLOAD_LINE + text;
      details.add("+ " + UNLOAD_DELAY + " = 0, so that mail cannot wake a thread that you left");
    }
  }

  void removeOurs() {
    if (before.path(SERVERS).has(SERVER)) {
      text = text.replaceAll(TABLE.formatted("(?:\\.[^\\]\n]*)?"), "");
      details.add("- MCP server " + SERVER);
      if (reparsed().path(SERVERS).has(SERVER)) {
        throw unusualLayout();
      }
    }
    if (text.contains(UNLOAD_LINE)) {
      text = text.replace(UNLOAD_LINE, "");
      details.add("- " + UNLOAD_DELAY);
    }
  }

  List<Change> changes() {
    if (details.isEmpty()) {
      return List.of();
    }
    if (!withoutOurs(reparsed()).equals(withoutOurs(before))) {
      throw unusualLayout();
    }
    return List.of(file.becomes(text, details));
  }

  private ObjectNode reparsed() {
    try {
      return parse(text);
    } catch (JsonProcessingException e) {
      throw unusualLayout();
    }
  }

  private RuntimeException unusualLayout() {
    return file.unusable("Its servers should be [mcp_servers.NAME] tables.");
  }

  private static ObjectNode withoutOurs(ObjectNode config) {
    ObjectNode rest = config.deepCopy().without(UNLOAD_DELAY);
    if (rest.path(SERVERS) instanceof ObjectNode servers) {
      servers.remove(SERVER);
      JsonSettings.prune(rest, SERVERS);
    }
    return rest;
  }

  private static ObjectNode parse(String toml) throws JsonProcessingException {
    return new TomlMapper().readTree(toml) instanceof ObjectNode table ? table : Json.object();
  }
}
