package dev.rollcall.protocol;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** Something that not every broker does. The reply to {@code /login} lists a broker's own. */
public enum Feature {
  /** It has a database, so what it accepts outlives a restart. */
  DURABLE,
  /** It keeps the signed logs of identities and of sealed projects. */
  LOGS,
  /** It makes an access token for each person, device and bot. */
  ACCESS,
  /** The reply to {@code /recv} counts the messages that the mailbox lost. */
  EVICTED,
  /** It stores a project's broadcasts, and who has read them. */
  BROADCASTS,
  /** It stores the files beside mail and beside a project's texts. */
  ATTACHMENTS,
  /** An agent's news comes as facts, which the client puts into words. */
  NEWS_FACTS,

  /**
   * Requests have predecessors and priorities, can be reassigned, and need no agent to post them.
   */
  BOARD,
  /** It keeps reservations of files. */
  RESERVATIONS;

  /** Empty for a feature of a later release. */
  public static Optional<Feature> named(String wireName) {
    return Arrays.stream(values()).filter(each -> each.wireName().equals(wireName)).findFirst();
  }

  /** Such as {@code news-facts}. */
  public String wireName() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
