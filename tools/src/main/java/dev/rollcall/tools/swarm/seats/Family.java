package dev.rollcall.tools.swarm.seats;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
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
    this(seat, new ProcessTable());
  }

  private Family(SeatProcess seat, ProcessTable table) {
    this.seat = seat;
    members.add(seat.process());
    gather(table);
  }

  public static List<Family> of(List<SeatProcess> seats) {
    if (seats.isEmpty()) {
      return List.of();
    }
    ProcessTable table = new ProcessTable();
    return seats.stream().map(seat -> new Family(seat, table)).toList();
  }

  public SeatProcess seat() {
    return seat;
  }

  /** Asks them all to end, and kills what is left after the grace. */
  public static void stop(List<Family> families, Duration grace) throws InterruptedException {
    if (families.isEmpty()) {
      return;
    }
    signal(families, ProcessHandle::destroy);
    awaitEnd(families, grace);
    signal(families, ProcessHandle::destroyForcibly);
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

  private static void signal(List<Family> families, Consumer<ProcessHandle> signal) {
    ProcessTable table = new ProcessTable();
    families.forEach(family -> family.gather(table));
    families.forEach(family -> family.members.forEach(member -> member.handle().ifPresent(signal)));
  }

  private void gather(ProcessTable table) {
    // An orphan stays in the seat's session, whose id may be reused once the leader is gone.
    boolean leaderLives = seat.process().isAlive();
    for (long pid : table.sessionOf(seat.process().pid())) {
      if (leaderLives || Procfs.startedWith(pid, "ROLLCALL_SESSION", seat.session())) {
        ProcessId.of(pid).ifPresent(members::add);
      }
    }
    Deque<ProcessId> parents =
        new ArrayDeque<>(members.stream().filter(ProcessId::isAlive).toList());
    while (!parents.isEmpty()) {
      for (long child : table.childrenOf(parents.pop().pid())) {
        ProcessId.of(child).filter(members::add).ifPresent(parents::add);
      }
    }
    // A seat may run `swarm stop` itself, which must live to stop the others.
    members.removeIf(member -> member.pid() == ProcessHandle.current().pid());
  }
}
