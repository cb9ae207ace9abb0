package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.Pubkey;
import org.jspecify.annotations.Nullable;

/**
 * A project as one of its members sees it.
 *
 * @param id random, and known only to its members and its brokers
 * @param member that member's name in it
 * @param repoProved whether an admin has proved access, so that it is found by its repository
 * @param seq its latest event
 * @param founder the identity that began a sealed project's log
 */
public record ProjectInfo(
    String name,
    String id,
    String member,
    Member.Role role,
    @Nullable Repository repo,
    @Nullable AccessLevel minAccess,
    boolean repoProved,
    long seq,
    boolean sealed,
    @Nullable Pubkey founder) {

  /** As a home knows it that has its log, whatever the broker says. */
  public ProjectInfo sealedBy(@Nullable Pubkey founder) {
    return new ProjectInfo(name, id, member, role, null, null, false, seq, true, founder);
  }

  /** As a home knows it that found no log. */
  public ProjectInfo readable() {
    return new ProjectInfo(name, id, member, role, repo, minAccess, repoProved, seq, false, null);
  }
}
