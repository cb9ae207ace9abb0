package dev.rollcall.tools.system;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The processes that run at one moment. Java's own view will not do: its start times move when the
 * clock is set, it takes a process that nobody has reaped for a living one, and on macOS it throws
 * when processes come and go.
 */
public final class ProcessTable {
  /**
   * One process.
   *
   * @param leader of its session, or of its process group where the system does not tell that
   * @param marks those that it inherited; see {@link ProcessId#mark}
   */
  record Row(ProcessId id, long parent, long leader, Supplier<Set<String>> marks) {}

  private final Supplier<List<Row>> source;
  private final Map<Long, Row> byPid;
  private @Nullable Map<String, List<ProcessId>> byMark;

  ProcessTable(Supplier<List<Row>> source) {
    this.source = source;
    this.byPid =
        source.get().stream()
            .collect(Collectors.toMap(row -> row.id().pid(), Function.identity(), (a, b) -> a));
  }

  public static ProcessTable read() {
    return new ProcessTable(Procfs.EXISTS ? Procfs::rows : Ps::rows);
  }

  public boolean runs(ProcessId process) {
    return find(process.pid()).filter(process::equals).isPresent();
  }

  ProcessTable readAgain() {
    return new ProcessTable(source);
  }

  Optional<ProcessId> find(long pid) {
    return Optional.ofNullable(byPid.get(pid)).map(Row::id);
  }

  Collection<Row> rows() {
    return byPid.values();
  }

  /** The processes that inherited this one's mark. */
  List<ProcessId> markedBy(ProcessId ancestor) {
    if (byMark == null) {
      byMark =
          rows().stream()
              .flatMap(row -> row.marks().get().stream().map(mark -> Map.entry(mark, row.id())))
              .collect(
                  Collectors.groupingBy(
                      Map.Entry::getKey,
                      Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }
    return byMark.getOrDefault(ancestor.mark(), List.of());
  }
}
