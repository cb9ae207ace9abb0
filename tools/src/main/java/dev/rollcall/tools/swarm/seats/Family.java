package dev.rollcall.tools.swarm.seats;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A seat's process and all that it started. */
public final class Family {
  private static final Duration TO_DIE = Duration.ofSeconds(2);
  private static final long POLL_MS = 20;

  private final SeatProcess seat;
  private final Set<ProcessId> members = new LinkedHashSet<>();

  /** Notes who belongs to it now, so that they are still known once the parent has ended. */
  public Family(SeatProcess seat) {
    this.seat = seat;
    members.add(seat.process());
    gather();
  }

  public SeatProcess seat() {
    return seat;
  }

  /** Asks them all to end, and kills what is left after the grace. */
  public static void stop(List<Family> families, Duration grace) throws InterruptedException {
    families.forEach(family -> family.signal(ProcessHandle::destroy));
    awaitEnd(families, grace);
    families.forEach(family -> family.signal(ProcessHandle::destroyForcibly));
    awaitEnd(families, TO_DIE);
  }

  public boolean isAlive() {
    return members.stream().anyMatch(ProcessId::isAlive);
  }

  // They need not be our children, so there is nothing to wait on.
  private static void awaitEnd(List<Family> families, Duration patience)
      throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (families.stream().anyMatch(Family::isAlive) && System.nanoTime() - deadline < 0) {
      Thread.sleep(POLL_MS);
    }
  }

  private void signal(Consumer<ProcessHandle> signal) {
    gather();
    members.forEach(member -> member.handle().ifPresent(signal));
  }

  private void gather() {
    Map<Long, List<Long>> children = new HashMap<>();
    boolean leaderLives = seat.process().isAlive();
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      process
          .parent()
          .ifPresent(
              parent ->
                  children
                      .computeIfAbsent(parent.pid(), pid -> new ArrayList<>())
                      .add(process.pid()));
      if (isInSession(process.pid(), leaderLives)) {
        ProcessId.of(process.pid()).ifPresent(members::add);
      }
    }
    Deque<ProcessId> parents =
        new ArrayDeque<>(members.stream().filter(ProcessId::isAlive).toList());
    while (!parents.isEmpty()) {
      for (long child : children.getOrDefault(parents.pop().pid(), List.of())) {
        ProcessId.of(child).filter(members::add).ifPresent(parents::add);
      }
    }
    // A seat may run `swarm stop` itself, which must live to stop the others.
    members.removeIf(member -> member.pid() == ProcessHandle.current().pid());
  }

  // An orphan stays in the seat's session. Without the leader, the session's id may be a new one's.
  private boolean isInSession(long pid, boolean leaderLives) {
    return Procfs.stat(pid).filter(stat -> stat.session() == seat.process().pid()).isPresent()
        && (leaderLives || Procfs.startedWith(pid, "ROLLCALL_SESSION", seat.session()));
  }
}
