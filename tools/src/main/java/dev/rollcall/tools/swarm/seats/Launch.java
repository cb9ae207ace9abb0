package dev.rollcall.tools.swarm.seats;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Starts a command so that it never runs without being on record. */
public final class Launch {
  private static final Path SH = Path.of("/bin/sh");

  /**
   * Waits for a word from the controller, and ends if that dies first. The command then takes over
   * this very process, out of reach of the controller's terminal. Its arguments pass untouched.
   */
  private static final String GATE =
      """
      read -r _ || exit
      exec </dev/null
      if command -v setsid >/dev/null; then exec setsid "$@"; fi
      trap '' HUP INT
      exec "$@"
      """;

  private Launch() {}

  /**
   * Starts the command, with its output added to a log.
   *
   * @param record stores the process for good; if it throws, the command does not run
   */
  public static void start(
      List<String> command,
      Path folder,
      Map<String, String> environment,
      Path log,
      Consumer<ProcessId> record)
      throws IOException {
    boolean gated = Files.isExecutable(SH);
    List<String> words =
        new ArrayList<>(gated ? List.of(SH.toString(), "-c", GATE, "seat") : List.of());
    words.addAll(command);
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.start();
    try (OutputStream gate = process.getOutputStream()) {
      record.accept(ProcessId.of(process.pid()).orElse(ProcessId.NONE));
      if (gated) {
        gate.write('\n');
      }
    } catch (RuntimeException unrecorded) {
      process.destroyForcibly();
      throw unrecorded;
    }
  }
}
