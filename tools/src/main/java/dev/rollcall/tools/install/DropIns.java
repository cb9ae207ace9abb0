package dev.rollcall.tools.install;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.host.HostFolders;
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
import java.util.stream.Stream;

/** A host that loads our adapter from a folder. The adapter registers the server itself. */
final class DropIns implements Setup {
  private static final String HEADER = "// Written by `rollcall install`, which may replace it.\n";

  private final Path folder;
  private final Map<String, String> resourceByFile;
  private final Path launcher;
  private final String nextStep;

  private DropIns(Path folder, Map<String, String> files, Context context, String nextStep) {
    this.folder = folder;
    this.resourceByFile = new TreeMap<>(files);
    this.launcher = context.launcher();
    this.nextStep = nextStep;
  }

  /** Both lines are served at once, and so is an upgrade: 1.x loads no folders. */
  static DropIns opencode(Context context) {
    Map<String, String> files =
        Map.of(
            "rollcall-1x.js", "opencode1.js",
            "rollcall/index.js", "opencode2.js",
            "rollcall/tui.js", "opencode2-tui.js",
            "rollcall/link.js", "link.js");
    return new DropIns(
        HostFolders.opencode(context).resolve("plugins"),
        files,
        context,
        "Start opencode again to use it (2.x: `opencode service restart`).");
  }

  static DropIns pi(Context context) {
    Map<String, String> files = Map.of("rollcall/index.js", "pi.js", "rollcall/link.js", "link.js");
    return new DropIns(
        HostFolders.pi(context).resolve("extensions"), files, context, "Start pi again to use it.");
  }

  @Override
  public List<Change> install() throws IOException {
    List<Change> changes = new ArrayList<>();
    for (Map.Entry<String, String> entry : resourceByFile.entrySet()) {
      SettingsFile file = SettingsFile.read(folder.resolve(entry.getKey()));
      if (!file.text().isEmpty() && !file.text().startsWith(HEADER)) {
        throw file.unusable("Rollcall did not write it: move it away.");
      }
      String adapter = adapter(entry.getValue());
      if (!file.text().equals(adapter)) {
        changes.add(file.becomes(adapter, List.of("+ adapter")));
      }
    }
    return changes;
  }

  @Override
  public List<Change> uninstall() throws IOException {
    List<Change> changes = new ArrayList<>();
    for (String name : resourceByFile.keySet()) {
      Path file = folder.resolve(name);
      if (SettingsFile.read(file).text().startsWith(HEADER)) {
        changes.add(new Change(file, List.of("- adapter"), () -> delete(file)));
      }
    }
    return changes;
  }

  @Override
  public String installedLauncher() throws IOException {
    String link = SettingsFile.read(folder.resolve("rollcall/link.js")).text();
    Matcher line = Pattern.compile("const LAUNCHER = (\".*\");").matcher(link);
    return line.find() ? Json.parse(line.group(1)).asText() : "";
  }

  @Override
  public String nextStep() {
    return nextStep;
  }

  private String adapter(String resource) throws IOException {
    try (InputStream in = Objects.requireNonNull(DropIns.class.getResourceAsStream(resource))) {
      String source = new String(in.readAllBytes(), UTF_8);
      return HEADER + source.replace("\"@LAUNCHER@\"", Json.string(launcher.toString()));
    }
  }

  private void delete(Path file) throws IOException {
    Files.delete(file);
    Path parent = Objects.requireNonNull(file.getParent());
    try (Stream<Path> rest = Files.list(parent)) {
      if (!parent.equals(folder) && rest.findAny().isEmpty()) {
        Files.delete(parent);
      }
    }
  }
}
