package dev.rollcall.tools.system;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A command that outlives its starter, out of reach of that one's terminal.
 *
 * @param log the file that its output is added to
 */
public record DetachedProcess(
    List<String> command, Path folder, Map<String, String> environment, Path log) {
  /**
   * Waits for its mark, and ends if the starter dies first. The command then takes over this very
   * process, in a session of its own. macOS has no {@code setsid}, but it has Perl.
   *
   * <p>{@code env -i} drops a variable. So the mark also becomes the limit on file locks, which
   * Linux hands down, shows and does not enforce. Shells differ on its option.
   */
  private static final String RUN_ONCE_RECORDED =
      """
      read -r MARK || exit
      export MARK
      { ulimit -S -w "$MARK" || ulimit -S -x "$MARK"; } 2>/dev/null
      exec </dev/null
      if command -v setsid >/dev/null; then exec setsid "$@"; fi
      if command -v perl >/dev/null; then
        exec perl -MPOSIX -e 'setsid; exec {$ARGV[0]} @ARGV; die "$ARGV[0]: $!\\n"' -- "$@"
      fi
      trap '' HUP INT
      exec "$@"
      """
          .replace("MARK", ProcessId.MARK);

  /**
   * Starts it so that it never runs without being on record. Unix only.
   *
   * @param record stores the process for good; if it throws, the command does not run
   */
  public void start(Consumer<ProcessId> record) throws IOException {
    start(ProcessTable::read, record);
  }

  /** Starts it as nobody's child, so that it is spared when a host ends all that it started. */
  public void startOrphaned() throws IOException {
    if (OperatingSystem.current() == OperatingSystem.WINDOWS) {
      spawn(List.of()).getOutputStream().close();
      return;
    }
    List<String> inBackground = List.of("/bin/sh", "-c", "\"$@\" &", "rollcall");
    new DetachedProcess(behind(inBackground), folder, environment, log).start(process -> {});
  }

  void start(Supplier<ProcessTable> table, Consumer<ProcessId> record) throws IOException {
    Process process = spawn(List.of("/bin/sh", "-c", RUN_ONCE_RECORDED, "rollcall"));
    try (OutputStream input = process.getOutputStream()) {
      ProcessId id = table.get().find(process.pid()).orElse(ProcessId.NONE);
      record.accept(id);
      input.write((id.mark() + "\n").getBytes(US_ASCII));
    } catch (RuntimeException unrecorded) {
      process.destroyForcibly();
      throw unrecorded;
    }
  }

  private List<String> behind(List<String> words) {
    return Stream.concat(words.stream(), command.stream()).toList();
  }

  private Process spawn(List<String> before) throws IOException {
    return Programs.builder(behind(before), folder, environment)
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
        .start();
  }
}
