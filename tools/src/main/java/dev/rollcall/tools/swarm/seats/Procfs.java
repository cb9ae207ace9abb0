package dev.rollcall.tools.swarm.seats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What Linux tells of a process, and Java does not. Java's start time moves whenever the wall clock
 * is set or the machine sleeps, and it takes a process that nobody has reaped for a living one.
 */
final class Procfs {
  static final boolean EXISTS = Files.exists(Path.of("/proc/self/stat"));

  private static final String BOOT = read("sys/kernel/random/boot_id").orElse("").strip();

  // Counted from the field after the program's name; see proc_pid_stat(5).
  private static final int STATE = 0;
  private static final int SESSION = 3;
  private static final int START_TICKS = 19;

  record Stat(long session, String start) {}

  private Procfs() {}

  /** Empty unless the process runs. */
  static Optional<Stat> stat(long pid) {
    return read(pid + "/stat")
        .map(line -> line.substring(line.lastIndexOf(')') + 1).strip().split(" "))
        .filter(fields -> fields.length > START_TICKS && !"ZX".contains(fields[STATE]))
        .map(fields -> new Stat(Long.parseLong(fields[SESSION]), BOOT + "/" + fields[START_TICKS]));
  }

  static boolean startedWith(long pid, String variable, String value) {
    return List.of(read(pid + "/environ").orElse("").split("\0")).contains(variable + "=" + value);
  }

  private static Optional<String> read(String file) {
    try {
      return Optional.of(Files.readString(Path.of("/proc", file), ISO_8859_1));
    } catch (IOException gone) {
      return Optional.empty();
    }
  }
}
