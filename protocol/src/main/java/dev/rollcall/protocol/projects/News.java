package dev.rollcall.protocol.projects;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has happened that concerns an agent. It comes again until {@code cursor} is acknowledged.
 *
 * @param stale those of the requests that the agent asked about which are no longer open
 * @param lost those that it awaits and the broker does not have, as after a restore
 * @param more whether further notices wait
 */
public record News(
    List<Notice> notices, List<String> stale, List<String> lost, long cursor, boolean more) {
  /**
   * One fact. The broker words none of them: it may not be able to read the request.
   *
   * @param id 32 hex digits, the same each time it comes
   * @param type {@link #OFFER}, {@link #MORE_OFFERS}, or the type of the event that caused it
   * @param reason what it ends a wait with. {@code RESULT} goes only to a request's author.
   * @param actor the agent that caused it
   * @param request as it stands now
   * @param detail the actor's own words
   */
  public record Notice(
      String id,
      String type,
      Wake reason,
      @Nullable String actor,
      @Nullable WorkRequest request,
      @Nullable String detail,
      SignedBroadcast.@Nullable Stored broadcast) {
    /** Its reason is {@code TIMEOUT} unless it is urgent. */
    public static final String BROADCAST = "broadcast";

    /** A request that the agent may claim has opened. */
    public static final String OFFER = "offer";

    /** Stands for the offers past those that one reply lists. */
    public static final String MORE_OFFERS = "more_offers";

    public Notice(
        String id,
        String type,
        Wake reason,
        @Nullable String actor,
        @Nullable WorkRequest request,
        @Nullable String detail) {
      this(id, type, reason, actor, request, detail, null);
    }
  }
}
