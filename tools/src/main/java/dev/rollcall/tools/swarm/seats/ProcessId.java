package dev.rollcall.tools.swarm.seats;

import java.time.Instant;
import java.util.Optional;

/**
 * One process for all time: an id alone may be given to another once it ends.
 *
 * @param start when it started, in a form that is only compared
 */
public record ProcessId(long pid, String start) {
  /** Stands for one that could not be started, or ended before it was seen. */
  public static final ProcessId NONE = new ProcessId(-1, "");

  /** Empty if no such process runs. */
  static Optional<ProcessId> of(long pid) {
    Optional<String> start =
        Procfs.EXISTS
            ? Procfs.stat(pid).map(Procfs.Stat::start)
            : ProcessHandle.of(pid).flatMap(it -> it.info().startInstant()).map(Instant::toString);
    return start.map(time -> new ProcessId(pid, time));
  }

  public boolean isAlive() {
    return of(pid).filter(this::equals).isPresent();
  }

  // The handle is taken first: it will signal only the process that it was taken of.
  Optional<ProcessHandle> handle() {
    return ProcessHandle.of(pid).filter(process -> isAlive());
  }
}
