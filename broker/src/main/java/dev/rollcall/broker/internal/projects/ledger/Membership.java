package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import org.jspecify.annotations.Nullable;

/**
 * A key's place in a project, now or once.
 *
 * @param invited whether an admin let it in, rather than its access to the repository
 * @param removed why it is no longer a member
 */
public record Membership(
    Project project, Member member, boolean invited, @Nullable String removed) {
  public boolean isCurrent() {
    return removed == null;
  }

  public boolean isAdmin() {
    return member.role() == Member.Role.ADMIN;
  }

  public Membership requireCurrent() {
    if (removed != null) {
      throw revocation();
    }
    return this;
  }

  public RollcallException revocation() {
    return ErrorCode.ACCESS_REVOKED.because(
        "You are no longer a member of " + project.name() + ". " + removed);
  }

  public void requireAdmin(String toDoWhat) {
    if (!isAdmin()) {
      throw ErrorCode.NOT_ALLOWED.because(
          "Only an admin of "
              + project.name()
              + " may "
              + toDoWhat
              + ". `rollcall project members "
              + project.name()
              + "` shows whom to ask.");
    }
  }

  public ProjectInfo info() {
    AccessLevel minimum = project.repo() == null ? null : project.minAccess();
    return new ProjectInfo(
        project.name(),
        project.id(),
        member.name(),
        member.role(),
        project.repo(),
        minimum,
        project.seq());
  }
}
