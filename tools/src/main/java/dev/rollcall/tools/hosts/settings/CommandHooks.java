package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handlers that run {@code rollcall hook HOST}, however the person has respelt them. */
public record CommandHooks(Launcher launcher, String host) implements HookTable.Handlers {
  /** One word of a shell, with any mix of quotes and escapes. */
  private static final String WORD = "(?:'[^']*+'|\"[^\"`]*+\"|\\\\.|[^\\s;&|'\"\\\\<>()`])++";

  /**
   * Variables may come before it and redirections after. Any longer command is the person's own.
   */
  private static final String LINE =
      "\\s*(?:(?:exec|env|\\w+=(?:"
          + WORD
          + ")?)\\s+)*+(?<program>"
          + WORD
          + ")\\s+hook\\s+%s"
          + "(?:\\s+(?<verb>wait|end))?(?:\\s*\\d?>>?\\s*(?:&\\d|"
          + WORD
          + "))*"
          + "(?:\\s*(?:\\|\\||;)\\s*(?:true|:|exit 0))?\\s*";

  /** A handler that reports each of these events. The map may be changed. */
  public Map<String, List<ObjectNode>> reporting(Collection<String> events, int timeout) {
    Map<String, List<ObjectNode>> handlers = new HashMap<>();
    events.forEach(event -> handlers.put(event, List.of(handler("", timeout))));
    return handlers;
  }

  /** Leaves exactly these handlers of ours in the settings. */
  public void set(JsonSettings settings, Map<String, List<ObjectNode>> handlers) {
    new HookTable(settings, this).set(handlers);
  }

  public ObjectNode handler(String verb, int timeout) {
    String program = "'" + launcher.path().replace("'", "'\\''") + "'";
    String command = (program + " hook " + host + " " + verb).strip();
    return Json.object().put("type", "command").put("command", command).put("timeout", timeout);
  }

  @Override
  public @Nullable String role(JsonNode handler) {
    Matcher line = parse(handler);
    return line == null ? null : Objects.requireNonNullElse(line.group("verb"), "");
  }

  @Override
  public boolean keepsCommand(JsonNode handler) {
    Matcher line = parse(handler);
    return line != null && launcher.keeps(program(line));
  }

  /** Names each program that the person put in our hooks, and that is not there. */
  public List<String> missingPrograms(JsonSettings settings) {
    return settings.root().path("hooks").findParents("command").stream()
        .flatMap(handler -> Stream.ofNullable(parse(handler)))
        .map(CommandHooks::program)
        .distinct()
        .filter(program -> !program.equals(launcher.path()) && launcher.find(program).isEmpty())
        .map(program -> "Its hooks run " + program + ", which is gone or cannot be run.")
        .toList();
  }

  private @Nullable Matcher parse(JsonNode handler) {
    Matcher line = Pattern.compile(LINE.formatted(host)).matcher(handler.path("command").asText());
    boolean ours =
        line.matches()
            && (program(line).matches("(.*/)?rollcall") || program(line).equals(launcher.path()));
    return ours ? line : null;
  }

  private static String program(Matcher line) {
    return line.group("program").replaceAll("'([^']*)'|\"([^\"]*)\"|\\\\(.)", "$1$2$3");
  }
}
