package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Repository;
import org.jspecify.annotations.Nullable;

/**
 * A stored project.
 *
 * @param seq its latest event
 * @param founder who began its log; null if it is readable
 * @param sealingKey the key that texts must be sealed under; null too while a new one is due
 * @param stamp changes with its members, its log and their logs
 */
public record StoredProject(
    String id,
    String name,
    Pubkey creator,
    @Nullable Repo repo,
    AccessLevel minAccess,
    long seq,
    @Nullable Pubkey founder,
    @Nullable Pubkey sealingKey,
    String stamp) {

  public boolean isSealed() {
    return founder != null;
  }

  /** Refuses to store in a sealed project what the broker, or anyone who has gone, could read. */
  public void requireStorable(@Nullable String text) {
    if (!isSealed() || text == null || text.isEmpty()) {
      return;
    }
    Pubkey key =
        GroupKey.namedIn(text)
            .orElseThrow(
                () ->
                    ErrorCode.NOT_SEALED.because(
                        name
                            + " is a sealed project, which takes no plain text. Upgrade Rollcall; for a program that speaks HTTP, make a project with --readable."));
    if (!key.equals(sealingKey)) {
      throw ErrorCode.LOG_MOVED.because(
          "The key of " + name + " has changed, or is due to. Read its log, and seal again.");
    }
  }

  /** For what only its log may do in a sealed project. */
  public void requireReadable() {
    if (isSealed()) {
      throw ErrorCode.NOT_ALLOWED.because(
          name
              + " is a sealed project: only its admins' signed log says who is a member. If you ran `rollcall project invite` or `remove`, upgrade Rollcall.");
    }
  }

  /**
   * The repository whose people may join.
   *
   * @param id the code host's number for it, or 0 until it has given one
   * @param proved whether an admin has shown a token with access to it
   */
  public record Repo(Repository url, long id, boolean proved) {}
}
