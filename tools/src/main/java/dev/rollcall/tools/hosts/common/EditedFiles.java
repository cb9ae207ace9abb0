package dev.rollcall.tools.hosts.common;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads from a tool call which files it will change. A shell command names none. */
final class EditedFiles {
  private static final List<String> PATH_FIELDS =
      List.of("file_path", "filePath", "notebook_path", "path");
  private static final List<String> PATCH_FIELDS =
      List.of("command", "input", "patch", "patchText");

  /** Hosts have copied each other's tools, so one list serves them all. */
  private static final Set<String> EDITORS =
      Set.of(
          "write",
          "edit",
          "multiedit",
          "notebookedit",
          "notebook_edit",
          "write_file",
          "replace",
          "editor",
          "apply_patch",
          "patch");

  private static final Pattern PATCHED_FILE =
      Pattern.compile("(?m)^\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to): (.+)$");

  private EditedFiles() {}

  /** Whether this field of a tool's input is worth keeping. */
  static boolean needs(String field) {
    return PATH_FIELDS.contains(field) || PATCH_FIELDS.contains(field);
  }

  /** The input is the tool's arguments by name, or the bare text of a patch. */
  static List<Path> of(String tool, @Nullable Object input, String cwd) {
    Map<?, ?> fields =
        input instanceof Map<?, ?> map ? map : Map.of("patch", String.valueOf(input));
    // Codex also takes a patch that is dressed as a shell command.
    boolean patchCommand =
        fields.get("command") instanceof String line && line.startsWith("apply_patch");
    if (!patchCommand && !EDITORS.contains(tool.toLowerCase(Locale.ROOT))) {
      return List.of();
    }
    Stream<String> patched =
        texts(fields, PATCH_FIELDS)
            .flatMap(patch -> PATCHED_FILE.matcher(patch).results())
            .map(line -> line.group(1).strip());
    return Stream.concat(texts(fields, PATH_FIELDS), patched)
        .flatMap(name -> resolve(cwd, name))
        .distinct()
        .toList();
  }

  private static Stream<String> texts(Map<?, ?> fields, List<String> names) {
    return names.stream()
        .map(name -> fields.get(name) instanceof String text ? text : "")
        .filter(text -> !text.isEmpty());
  }

  private static Stream<Path> resolve(String cwd, String name) {
    try {
      return Stream.of(Path.of(cwd).resolve(name).normalize());
    } catch (InvalidPathException noFile) {
      return Stream.empty();
    }
  }
}
