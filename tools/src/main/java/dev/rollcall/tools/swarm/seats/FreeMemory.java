package dev.rollcall.tools.swarm.seats;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory new processes could use. */
public final class FreeMemory {
  private FreeMemory() {}

  /** Empty if the system does not say. */
  public static OptionalLong bytes() {
    if (Procfs.EXISTS) {
      return onLinux(Path.of("/"));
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
      Matcher match = Pattern.compile("(?m)^" + line + "$").matcher(Files.readString(file));
      return match.find() ? Optional.of(match.group(1)) : Optional.empty();
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
