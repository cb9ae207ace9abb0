package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import org.jspecify.annotations.Nullable;

/**
 * A key's place in a project, now or once.
 *
 * @param invited whether an admin let it in, rather than its access to the repository
 * @param removed why it is no longer a member
 * @param suspendedAt since when it is out for want of access and may yet return by itself, or 0
 */
public record StoredMember(
    StoredProject project,
    Member member,
    boolean invited,
    @Nullable String removed,
    long suspendedAt) {
  public boolean isCurrent() {
    return removed == null;
  }

  public boolean isSuspended() {
    return suspendedAt != 0;
  }

  public String quotedName() {
    return ProjectNames.quoted(member.name());
  }

  public boolean isAdmin() {
    return member.role() == Member.Role.ADMIN;
  }

  public StoredMember requireCurrent() {
    if (removed != null) {
      throw revocation();
    }
    return this;
  }

  public RollcallException revocation() {
    return ErrorCode.ACCESS_REVOKED.because(
        "You are no longer a member of "
            + project.name()
            + ". "
            + removed
            + (isSuspended()
                ? " If the code host erred, you are back by yourself within minutes of its mending."
                : ""));
  }

  public StoredMember requireAdmin(String toDoWhat) {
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
    return this;
  }

  public ProjectInfo info() {
    StoredProject.Repo repo = project.repo();
    return new ProjectInfo(
        project.name(),
        project.id(),
        member.name(),
        member.role(),
        repo == null ? null : repo.url(),
        repo == null ? null : project.minAccess(),
        repo != null && repo.proved(),
        project.seq(),
        project.isSealed(),
        project.founder());
  }
}
