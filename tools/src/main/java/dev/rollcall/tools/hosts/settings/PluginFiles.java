package dev.rollcall.tools.hosts.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Our JavaScript in a host's folder.
 *
 * @param files each file's name in the folder, and its resource under {@code hosts}
 */
public record PluginFiles(Path folder, Map<String, String> files) {
  /** The resource that every plugin imports. */
  public static final String LINK = "common/link.js";

  private static final String HEADER = "// Written by `rollcall install`, which may replace it.\n";

  public List<FileChange> install(Launcher launcher, String host) throws IOException {
    List<FileChange> changes = new ArrayList<>();
    for (Map.Entry<String, String> entry : new TreeMap<>(files).entrySet()) {
      SettingsFile file = SettingsFile.read(folder.resolve(entry.getKey()));
      if (!file.text().isEmpty() && !file.text().startsWith(HEADER)) {
        throw file.unusable("Rollcall did not write it: move it away.");
      }
      String source =
          source(entry.getValue())
              .replace("@HOST@", host)
              .replace("\"@LAUNCHER@\"", Json.string(launcher.path()));
      if (!file.text().strip().equals(source.strip())) {
        changes.add(file.becomes(source, List.of("+ plugin"), source));
      }
    }
    return changes;
  }

  public List<FileChange> uninstall() throws IOException {
    List<FileChange> changes = new ArrayList<>();
    for (String name : new TreeMap<>(files).keySet()) {
      Path file = folder.resolve(name);
      if (SettingsFile.read(file).text().startsWith(HEADER)) {
        changes.add(new FileChange(file, List.of("- plugin"), "", () -> delete(file)));
      }
    }
    return changes;
  }

  /** The command that the installed files start, or "". */
  public String launcher() throws IOException {
    for (String name : files.keySet()) {
      String text = SettingsFile.read(folder.resolve(name)).text();
      Matcher line = Pattern.compile("const LAUNCHER = (\".*\");").matcher(text);
      if (line.find()) {
        return Json.parse(line.group(1)).asText();
      }
    }
    return "";
  }

  private static String source(String resource) throws IOException {
    String name = "/dev/rollcall/tools/hosts/" + resource;
    try (InputStream in = Objects.requireNonNull(PluginFiles.class.getResourceAsStream(name))) {
      return HEADER + new String(in.readAllBytes(), UTF_8);
    }
  }

  private static void delete(Path file) throws IOException {
    Files.delete(file);
    Path parent = Objects.requireNonNull(file.getParent());
    if (parent.endsWith("rollcall") && !Files.isSymbolicLink(parent)) {
      // This takes a folder only if it is empty.
      parent.toFile().delete();
    }
  }
}
