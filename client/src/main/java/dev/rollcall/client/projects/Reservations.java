package dev.rollcall.client.projects;

import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.ReservationsClient;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Reservation;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Advice between a project's agents on who works on which files. Nothing is locked. Patterns are
 * Git's glob pathspecs, and hold in every worktree and clone of the repository that they were typed
 * in. Each call can be repeated without harm. Safe for many threads.
 */
public final class Reservations {
  public static final Duration DEFAULT_TTL = Duration.ofHours(1);

  private final ReservationsClient client;

  Reservations(PoolCalls calls) {
    client = new ReservationsClient(calls);
  }

  /**
   * Takes all or none, and renews those that the agent has.
   *
   * @param folder where the patterns are typed from
   * @param reason for others to read. If it is empty, a renewed one keeps its own.
   * @throws RollcallException {@code RESERVED}, with {@code conflicts}, if another agent's overlap
   */
  public List<Reservation> reserve(
      Path folder, List<String> patterns, Duration ttl, String reason) {
    return client.reserve(folder, patterns, ttl, reason);
  }

  /** Gives back the agent's with those patterns, or with none given all, and returns them. */
  public List<Reservation> unreserve(Path folder, List<String> patterns) {
    return client.unreserve(folder, patterns);
  }

  /** Those of every repository, by pattern. */
  public List<Reservation> list() {
    return client.list();
  }

  /** Those that cover one of these files, or something in one of these folders. */
  public List<Reservation> covering(List<Path> paths) {
    return client.covering(paths);
  }

  /**
   * For a session that has not joined, its own identity's from the same worktree do not count.
   *
   * @throws RollcallException {@code RESERVED}, with {@code conflicts}, if another agent's covers
   *     one
   */
  public void check(List<Path> paths) {
    client.check(paths);
  }
}
