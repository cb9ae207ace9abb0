package dev.rollcall.tools.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Finds programs as the system's shell does, and asks the system's own tools. */
public final class Programs {
  private static final long PATIENCE_SECONDS = 20;

  public record Output(int status, String text) {}

  private Programs() {}

  /** The file that a name or a path would run. */
  public static Optional<Path> find(String name, Map<String, String> environment, Path cwd) {
    return find(name, environment, cwd, OperatingSystem.current());
  }

  static Optional<Path> find(
      String name, Map<String, String> environment, Path cwd, OperatingSystem system) {
    List<String> folders = List.of(environment.getOrDefault("PATH", "").split(":"));
    List<String> files = List.of(name);
    if (system == OperatingSystem.WINDOWS) {
      Map<String, String> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      anyCase.putAll(environment);
      folders = List.of(anyCase.getOrDefault("PATH", "").replace("\"", "").split(";"));
      files = withEndings(name, anyCase.getOrDefault("PATHEXT", ".COM;.EXE;.BAT;.CMD"));
    }
    for (String folder : name.contains("/") ? List.of("") : folders) {
      for (String file : files) {
        Path program = cwd.resolve(folder).resolve(file);
        if (Files.isRegularFile(program) && Files.isExecutable(program)) {
          return Optional.of(program);
        }
      }
    }
    return Optional.empty();
  }

  // Beside each .cmd, npm puts a shell script without an ending, which Windows cannot run.
  private static List<String> withEndings(String name, String endings) {
    return Stream.of(endings.toLowerCase(Locale.ROOT).split(";"))
        .map(ending -> name.toLowerCase(Locale.ROOT).endsWith(ending) ? name : name + ending)
        .toList();
  }

  /** A command that gets exactly this environment, and none of this process's own. */
  public static ProcessBuilder builder(
      List<String> command, Path folder, Map<String, String> environment) {
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    return builder;
  }

  /** Runs a command to its end, with no input. */
  public static Output run(ProcessBuilder command) throws IOException, InterruptedException {
    Process process = command.start();
    process.getOutputStream().close();
    String text = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Output(process.waitFor(), text);
  }

  /** What a tool prints, whatever the caller's language and time zone are. */
  static String outputOf(String... command) throws IOException {
    ProcessBuilder tool = new ProcessBuilder(command).redirectError(Redirect.DISCARD);
    tool.environment().clear();
    tool.environment().putAll(Map.of("LC_ALL", "C", "TZ", "UTC"));
    Process process = tool.start();
    CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS)
        .execute(process::destroyForcibly);
    try (InputStream out = process.getInputStream()) {
      String text = new String(out.readAllBytes(), ISO_8859_1);
      if (process.onExit().join().exitValue() != 0) {
        throw new IOException(command[0] + " failed with status " + process.exitValue() + ".");
      }
      return text;
    }
  }
}
