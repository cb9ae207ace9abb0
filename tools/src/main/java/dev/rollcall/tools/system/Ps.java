package dev.rollcall.tools.system;

import dev.rollcall.tools.system.ProcessTable.Row;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Processes as {@code ps} shows them, for macOS and any other Unix without {@code /proc}. */
final class Ps {
  private static final Pattern LINE =
      Pattern.compile(
          "(?md)^ *(\\d+) +(\\d+) +(\\d+) +[^Z\\s]\\S* +(\\w{3} \\w{3} +\\d+ [\\d:]{8} \\d{4})(.*)");
  private static final Pattern MARK = Pattern.compile(" " + ProcessId.MARK + "=(\\d+)");

  private Ps() {}

  /** The options are spelled so that Linux takes them too; {@code e} adds the environment. */
  static List<Row> rows() {
    try {
      return parse(
          Programs.outputOf("/bin/ps", "axeww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<Row> parse(String output) throws IOException {
    List<Row> rows = LINE.matcher(output).results().map(Ps::row).toList();
    if (rows.isEmpty()) {
      // Taken for an empty table, this would have every seat written off.
      throw new IOException("ps lists no process in a form that Rollcall knows.");
    }
    return rows;
  }

  private static Row row(MatchResult line) {
    return new Row(
        new ProcessId(Long.parseLong(line.group(1)), line.group(4)),
        Long.parseLong(line.group(2)),
        Long.parseLong(line.group(3)),
        () -> marksIn(line.group(5)));
  }

  private static Set<String> marksIn(String command) {
    return MARK.matcher(command).results().map(it -> it.group(1)).collect(Collectors.toSet());
  }
}
