package dev.rollcall.tools.hosts.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.settings.Change;
import dev.rollcall.tools.hosts.settings.SettingsFile;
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
import org.jspecify.annotations.Nullable;

/**
 * A host that loads our JavaScript from a folder. The plugin registers the server, names the
 * conversations, reports their events and wakes them.
 */
public abstract class PluginHost implements Host {
  private static final String HEADER = "// Written by `rollcall install`, which may replace it.\n";
  private static final String LINK = "rollcall/link.js";

  /** The folder that the host loads plugins from. */
  protected abstract Path plugins(Context context);

  /** Each file that goes there beside {@value #LINK}, and its resource under {@code hosts}. */
  protected abstract Map<String, String> files();

  /** One that our plugin started. */
  public record Running(
      String name, String link, boolean holdsMany, @Nullable String conversationKey)
      implements RunningHost {
    @Override
    public @Nullable String firstConversation() {
      return null;
    }
  }

  @Override
  public List<Change> install(Context context) throws IOException {
    List<Change> changes = new ArrayList<>();
    for (Map.Entry<String, String> entry : allFiles().entrySet()) {
      SettingsFile file = SettingsFile.read(plugins(context).resolve(entry.getKey()));
      if (!file.text().isEmpty() && !file.text().startsWith(HEADER)) {
        throw file.unusable("Rollcall did not write it: move it away.");
      }
      String source = source(entry.getValue(), context.launcher());
      if (!file.text().equals(source)) {
        changes.add(file.becomes(source, List.of("+ plugin"), source));
      }
    }
    return changes;
  }

  @Override
  public List<Change> uninstall(Context context) throws IOException {
    List<Change> changes = new ArrayList<>();
    for (String name : allFiles().keySet()) {
      Path file = plugins(context).resolve(name);
      if (SettingsFile.read(file).text().startsWith(HEADER)) {
        changes.add(
            new Change(file, List.of("- plugin"), "", () -> delete(file, plugins(context))));
      }
    }
    return changes;
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    String link = SettingsFile.read(plugins(context).resolve(LINK)).text();
    Matcher line = Pattern.compile("const LAUNCHER = (\".*\");").matcher(link);
    return line.find() ? Json.parse(line.group(1)).asText() : "";
  }

  private Map<String, String> allFiles() {
    Map<String, String> all = new TreeMap<>(files());
    all.put(LINK, "common/link.js");
    return all;
  }

  private static String source(String resource, Path launcher) throws IOException {
    try (InputStream in =
        Objects.requireNonNull(
            PluginHost.class.getResourceAsStream("/dev/rollcall/tools/hosts/" + resource))) {
      String source = new String(in.readAllBytes(), UTF_8);
      return HEADER + source.replace("\"@LAUNCHER@\"", Json.string(launcher.toString()));
    }
  }

  private static void delete(Path file, Path folder) throws IOException {
    Files.delete(file);
    Path parent = Objects.requireNonNull(file.getParent());
    try (Stream<Path> rest = Files.list(parent)) {
      if (!parent.equals(folder) && rest.findAny().isEmpty()) {
        Files.delete(parent);
      }
    }
  }
}
