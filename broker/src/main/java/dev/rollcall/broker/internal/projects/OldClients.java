package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.WorkRequest;

/**
 * Tells a client of 0.1.0 that it is too old. It would take a newer request for forged, and keep
 * its claim on it.
 */
final class OldClients {
  /** 0.1.0 does not name itself, so its HTTP library does. */
  private static final String USER_AGENT = "okhttp/5.5.1";

  private OldClients() {}

  static void requireCanJoin(Request call, StoredProject project) {
    if (project.isSealed()) {
      refuse(call, project.name() + " is a sealed project");
    }
  }

  static WorkRequest requireCanRead(Request call, WorkRequest work) {
    if (GroupKey.namedIn(work.sig()).isPresent()) {
      refuse(call, "This project is sealed");
    } else if (!work.after().isEmpty()
        || work.priority() != Priority.NORMAL
        || !work.attachments().text().isEmpty()
        || work.reassigned() != null
        || work.target().contains("/")) {
      refuse(call, "The request " + work.id() + " has a newer form");
    }
    return work;
  }

  private static void refuse(Request call, String why) {
    if (USER_AGENT.equals(call.header("User-Agent"))) {
      throw ErrorCode.CLIENT_TOO_OLD.because(
          why + ", which 0.1.0 cannot read. Upgrade Rollcall on this machine.");
    }
  }
}
