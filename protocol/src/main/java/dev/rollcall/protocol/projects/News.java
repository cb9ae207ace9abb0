package dev.rollcall.protocol.projects;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the broker has to tell an agent. It comes again until {@code cursor} is acknowledged.
 *
 * @param stale those of the requests that the agent asked about which are no longer open
 * @param more whether further notices wait
 */
public record News(List<Notice> notices, List<String> stale, long cursor, boolean more) {
  private static final int SHARED_DIGITS = 16;

  /**
   * @param id 32 hex digits, the same each time it comes
   * @param request the id of the request that it concerns
   */
  public record Notice(String id, @Nullable String request, String text) {}

  /** An offer's id begins as its request's does, so an inbox needs no other mark for offers. */
  public static String offerId(String request, String noticeId) {
    return request.substring(0, SHARED_DIGITS) + noticeId.substring(SHARED_DIGITS);
  }

  public static boolean isOffer(String noticeId, @Nullable String request) {
    return request != null && noticeId.regionMatches(0, request, 0, SHARED_DIGITS);
  }
}
