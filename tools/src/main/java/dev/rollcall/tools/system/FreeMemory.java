package dev.rollcall.tools.system;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How much memory new processes could use. */
public final class FreeMemory {
  private FreeMemory() {}

  /** Empty if the system does not say. */
  public static OptionalLong bytes() {
    if (Procfs.EXISTS) {
      return onLinux(Path.of("/"));
    }
    if (OperatingSystem.current() == OperatingSystem.MAC) {
      try {
        return onMac(Programs.outputOf("/usr/bin/vm_stat"));
      } catch (IOException e) {
        return OptionalLong.empty();
      }
    }
    return ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
        ? OptionalLong.of(system.getFreeMemorySize())
        : OptionalLong.empty();
  }

  /** Java's own figure counts the page cache as used, and so nears zero on any busy machine. */
  static OptionalLong onLinux(Path root) {
    OptionalLong kibibytes = number(root.resolve("proc/meminfo"), "MemAvailable: *(\\d+) kB");
    if (kibibytes.isEmpty()) {
      return kibibytes;
    }
    long free = kibibytes.getAsLong() * 1024;
    Path top = root.resolve("sys/fs/cgroup");
    String own = find(root.resolve("proc/self/cgroup"), "0::/(.*)").orElse("");
    for (Path group = top.resolve(own).normalize();
        group != null && group.startsWith(top);
        group = group.getParent()) {
      free = Math.min(free, roomIn(group));
    }
    return OptionalLong.of(Math.max(0, free));
  }

  /** Java's own figure is the free pages alone, which macOS keeps near zero. */
  static OptionalLong onMac(String vmStat) {
    long pages =
        Stream.of("free", "speculative", "inactive", "purgeable")
            .flatMap(kind -> findIn(vmStat, "Pages " + kind + ": +(\\d+)\\.").stream())
            .mapToLong(Long::parseLong)
            .sum();
    return findIn(vmStat, ".*page size of (\\d+) bytes.*").stream()
        .mapToLong(size -> pages * Long.parseLong(size))
        .findFirst();
  }

  private static long roomIn(Path group) {
    OptionalLong limit = number(group.resolve("memory.max"), "(\\d+)");
    if (limit.isEmpty()) {
      return Long.MAX_VALUE;
    }
    return limit.getAsLong()
        - number(group.resolve("memory.current"), "(\\d+)").orElse(0)
        + number(group.resolve("memory.stat"), "inactive_file (\\d+)").orElse(0);
  }

  private static OptionalLong number(Path file, String line) {
    return find(file, line).stream().mapToLong(Long::parseLong).findFirst();
  }

  private static Optional<String> find(Path file, String line) {
    try {
      return findIn(Files.readString(file), line);
    } catch (IOException absent) {
      return Optional.empty();
    }
  }

  private static Optional<String> findIn(String text, String line) {
    Matcher match = Pattern.compile("(?m)^" + line + "$").matcher(text);
    return match.find() ? Optional.of(match.group(1)) : Optional.empty();
  }
}
