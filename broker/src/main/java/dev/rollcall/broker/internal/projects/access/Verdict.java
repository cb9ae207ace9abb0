package dev.rollcall.broker.internal.projects.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.projects.ledger.Project;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import org.jspecify.annotations.Nullable;

/** What a code host said of one token and one repository. No reason repeats the host's words. */
sealed interface Verdict {
  record Account(long id, String login) {
    static Account of(JsonNode user, String loginField) {
      // Leaves room for the suffix of a second machine.
      return new Account(
          Json.integer(user, "id"),
          ProjectNames.member(Text.excerpt(Json.text(user, loginField), 55)));
    }
  }

  /**
   * @param repoId 0 if the host did not say
   */
  record Known(Account account, AccessLevel level, long repoId) implements Verdict {}

  /** The token does not work, or does not see the repository. */
  record Denied(String reason) implements Verdict {}

  /** The host is down or limits requests. This removes nobody, however long it lasts. */
  record Outage(String reason) implements Verdict {}

  /** A refusal that proves nothing about the repository. Access is kept for a while. */
  record Doubt(String reason) implements Verdict {}

  static Verdict unseen(Repository repo) {
    return new Denied("The token has no access to " + repo + ".");
  }

  /**
   * Turns too little access into a denial. An invite makes up for a low level, but not for none.
   */
  default Verdict against(Project project, boolean invited) {
    if (!(this instanceof Known known)) {
      return this;
    }
    if (project.repoId() != 0 && known.repoId() != 0 && known.repoId() != project.repoId()) {
      return new Denied(
          project.repo() + " is no longer the repository that the project was set up for.");
    }
    AccessLevel needed = invited ? AccessLevel.READ : project.minAccess();
    return known.level().reaches(needed)
        ? this
        : new Denied(
            "Your access to "
                + project.repo()
                + " is "
                + known.level()
                + ", and the project needs "
                + needed
                + ".");
  }

  /** Why this lets nobody in; null if it may. */
  default @Nullable RollcallException refusal() {
    if (this instanceof Denied denied) {
      return ErrorCode.NO_REPO_ACCESS.because(
          denied.reason() + " Check ROLLCALL_REPO_TOKEN, or ask an admin for an invite.");
    } else if (this instanceof Outage outage) {
      return ErrorCode.CODE_HOST_UNAVAILABLE.because(outage.reason() + " Try again in 5 minutes.");
    }
    return this instanceof Doubt doubt
        ? ErrorCode.CODE_HOST_UNAVAILABLE.because(doubt.reason())
        : null;
  }
}
