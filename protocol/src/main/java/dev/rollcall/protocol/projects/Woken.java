package dev.rollcall.protocol.projects;

/**
 * The answer to one poll for news.
 *
 * @param seq the event that ended it. A poll after that number is not ended by it again.
 */
public record Woken(Wake reason, long seq) {
  public static final Woken NOT = new Woken(Wake.TIMEOUT, 0);
}
