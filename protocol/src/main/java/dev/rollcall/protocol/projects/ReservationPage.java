package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.Pubkey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has changed in a project's reservations since a version, oldest first.
 *
 * @param version where to read on
 * @param checksum the sum of the versions of all that stand. A reader whose own sum differs after
 *     the last page has missed an ending, and starts again from 0.
 */
public record ReservationPage(List<Change> changes, long version, long checksum, boolean more) {
  /** The event, and the notice to its holder, of a reservation that ran out. */
  public static final String RAN_OUT = "reservation_expired";

  /** The same for an edit that went ahead although another agent held the file. */
  public static final String OVERRIDDEN = "reservation_overridden";

  /**
   * One reservation, as the broker stores it.
   *
   * @param member the agent's owner
   * @param edit whether an edit made it, so that it refuses nobody
   * @param text its pattern, reason and repository, which only clients read; null once it has ended
   */
  public record Change(
      String id,
      long version,
      String agent,
      Pubkey member,
      boolean edit,
      long expires,
      @Nullable String text) {}

  /**
   * A reservation to take or, under an id that the agent holds, to renew.
   *
   * @param despite for an edit, the agents to tell that it went ahead
   */
  public record Wanted(String id, String text, @Nullable List<String> despite) {}

  /**
   * The detail of a notice: some of an agent's reservations.
   *
   * @param count how many there are, with those that are left out
   */
  public record Told(String agent, List<String> texts, int count) {}
}
