package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Repository;
import org.jspecify.annotations.Nullable;

/**
 * A stored project.
 *
 * @param seq its latest event
 */
public record StoredProject(
    String id, String name, Pubkey creator, @Nullable Repo repo, AccessLevel minAccess, long seq) {
  /**
   * The repository whose people may join.
   *
   * @param id the code host's number for it, or 0 until it has given one
   * @param proved whether an admin has shown a token with access to it
   */
  public record Repo(Repository url, long id, boolean proved) {}
}
