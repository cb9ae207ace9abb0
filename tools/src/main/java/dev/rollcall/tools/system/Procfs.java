package dev.rollcall.tools.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.rollcall.tools.system.ProcessTable.Row;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Processes as Linux shows them under {@code /proc}. */
final class Procfs {
  static final boolean EXISTS = Files.exists(Path.of("/proc/self/stat"));

  private static final String BOOT = read("sys/kernel/random/boot_id").strip();
  private static final Pattern MARK =
      Pattern.compile("(?:" + ProcessId.MARK + "=|Max file locks +)(\\d+)");

  // Counted from the field after the program's name; see proc_pid_stat(5).
  private static final int STATE = 0;
  private static final int PARENT = 1;
  private static final int SESSION = 3;
  private static final int START_TICKS = 19;

  private Procfs() {}

  static List<Row> rows() {
    try (Stream<Path> entries = Files.list(Path.of("/proc"))) {
      return entries
          .map(entry -> entry.getFileName().toString())
          .filter(name -> Character.isDigit(name.charAt(0)))
          .flatMap(pid -> row(Long.parseLong(pid)).stream())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Optional<Row> row(long pid) {
    String line = read(pid + "/stat");
    List<String> fields = List.of(line.substring(line.lastIndexOf(')') + 1).strip().split(" "));
    if (fields.size() <= START_TICKS || "ZX".contains(fields.get(STATE))) {
      return Optional.empty();
    }
    return Optional.of(
        new Row(
            new ProcessId(pid, BOOT + "/" + fields.get(START_TICKS)),
            Long.parseLong(fields.get(PARENT)),
            Long.parseLong(fields.get(SESSION)),
            () -> marksOf(pid)));
  }

  private static Set<String> marksOf(long pid) {
    return MARK.matcher(read(pid + "/environ") + "\n" + read(pid + "/limits"))
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toSet());
  }

  private static String read(String file) {
    try {
      return Files.readString(Path.of("/proc", file), ISO_8859_1);
    } catch (IOException goneOrAnotherUsers) {
      return "";
    }
  }
}
