package dev.rollcall.broker.internal.projects.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import java.util.Objects;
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
   * @param repo its name today, which differs from the one asked for after a rename
   */
  record Known(Account account, AccessLevel level, long repoId, Repository repo)
      implements Verdict {}

  /** The token does not work, or does not see the repository. Hosts have said so falsely. */
  record Denied(String reason) implements Verdict {}

  /**
   * The host is down or limits requests. This shuts nobody out, however long it lasts.
   *
   * @param retryMs how long the host asked to be left alone, or 0
   */
  record Outage(String reason, long retryMs) implements Verdict {}

  /** A refusal that proves nothing about the repository. Access is kept for a while. */
  record Doubt(String reason, long retryMs) implements Verdict {}

  /** The token was shown to nobody: the broker has no code host that it could be for. */
  record Unasked(String reason) implements Verdict {}

  static Verdict unseen(Repository repo) {
    return new Denied("The token has no access to " + repo + ".");
  }

  /**
   * Turns too little access into a denial. An invite makes up for a low level, but not for none.
   */
  default Verdict against(StoredProject project, boolean invited) {
    if (!(this instanceof Known known)) {
      return this;
    }
    StoredProject.Repo repo = Objects.requireNonNull(project.repo());
    if (repo.id() != 0 && known.repoId() != 0 && known.repoId() != repo.id()) {
      return new Denied(
          repo.url() + " is no longer the repository that the project was set up for.");
    }
    AccessLevel needed = invited ? AccessLevel.READ : project.minAccess();
    return known.level().reaches(needed)
        ? this
        : new Denied(
            "Your access to "
                + repo.url()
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
      return ErrorCode.CODE_HOST_UNAVAILABLE.because(
          outage.reason()
              + " Try again in "
              + Math.max(5, (outage.retryMs() + 59_999) / 60_000)
              + " minutes.");
    }
    if (this instanceof Unasked unasked) {
      return ErrorCode.UNKNOWN_PROJECT.because(unasked.reason()).with(Joined.TOKEN_UNUSED, true);
    }
    return this instanceof Doubt doubt
        ? ErrorCode.CODE_HOST_UNAVAILABLE.because(doubt.reason() + " Try again later.")
        : null;
  }
}
