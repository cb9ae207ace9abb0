package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Handle;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.protocol.ErrorCode;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** A project's log: a page of it, or a stream that follows it. Thread-safe. */
record EventRoutes(Ledger ledger, Callers callers, Waiters waiters, LogStream.SharedPages pages) {
  private static final int STREAMS_PER_MEMBER = 2048;

  void addTo(Router router) {
    router
        .get("/api/projects/{project}/log", Access.OWN_CREDENTIAL, this::page)
        .get("/api/projects/{project}/events", Access.OWN_CREDENTIAL, this::stream);
  }

  private CompletionStage<Reply> page(Request request) {
    Long since = Inputs.seq(request.query("since"), "since");
    return callers
        .asReader(request, (tx, caller) -> tx.log(caller.project().id()).after(since))
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> stream(Request request) {
    Long resumed = Inputs.seq(request.header("Last-Event-ID"), "Last-Event-ID");
    Long since = resumed != null ? resumed : Inputs.seq(request.query("since"), "since");
    Ledger.Work<StoredMember> admission = admissionFor(request);
    return ledger
        .transact(Callers.projectIn(request), admission)
        .thenApply(
            reader -> {
              String member = reader.member().pubkey().toString();
              String project = reader.project().id();
              List<String> keys =
                  Callers.bearsHandle(request)
                      ? List.of(project, member, Callers.handleOf(request).hash())
                      : List.of(project, member);
              requireRoom(member);
              return Reply.events(
                  stream -> {
                    LogStream reading =
                        new LogStream(
                            ledger, pages, project, admission, request.caller(), stream, since);
                    stream.onClose(waiters.park(reading, keys));
                    reading.recheck();
                  });
            });
  }

  /** Watching keeps no agent online, so a handle still does once its lease has run out. */
  private static Ledger.Work<StoredMember> admissionFor(Request request) {
    String project = Callers.projectIn(request);
    if (Callers.bearsHandle(request)) {
      Handle handle = Callers.handleOf(request);
      return tx -> tx.members().admit(project, tx.leases().holderOrLapsed(handle));
    }
    return Callers.admitting(request, (tx, member) -> member);
  }

  private void requireRoom(String member) {
    if (waiters.count(member) >= STREAMS_PER_MEMBER) {
      throw ErrorCode.RATE_LIMITED.because(
          "A member may have " + STREAMS_PER_MEMBER + " event streams open. Close some.");
    }
  }
}
