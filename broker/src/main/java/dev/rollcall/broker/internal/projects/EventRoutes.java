package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Handle;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Membership;
import dev.rollcall.broker.internal.projects.ledger.Topics;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.ProjectNames;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;

/** A project's log: a page of it, or a stream that follows it. Thread-safe. */
final class EventRoutes {
  private static final int STREAMS_PER_MEMBER = 2048;

  private final Ledger ledger;
  private final Map<String, Set<Feed>> feeds = new HashMap<>();
  private final Map<Pubkey, Integer> streams = new HashMap<>();

  EventRoutes(Ledger ledger, Database database) {
    this.ledger = ledger;
    database.listen(
        Topics.LOG,
        project -> feedsOf(project).forEach(Feed::pump),
        () -> allFeeds().forEach(Feed::pump));
  }

  void addTo(Router router) {
    router
        .get("/api/projects/{project}/log", Access.OWN_CREDENTIAL, this::page)
        .get("/api/projects/{project}/events", Access.OWN_CREDENTIAL, this::stream);
  }

  private CompletionStage<Reply> page(Request request) {
    Long since = Inputs.seq(request.query("since"), "since");
    return ledger
        .asReader(request, (tx, caller) -> tx.log(caller.project().id()).after(since))
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> stream(Request request) {
    Long resumed = Inputs.seq(request.header("Last-Event-ID"), "Last-Event-ID");
    Long since = resumed != null ? resumed : Inputs.seq(request.query("since"), "since");
    Ledger.Work<Membership> admission = admissionFor(request);
    return ledger
        .transact(admission)
        .thenApply(
            reader -> {
              requireRoom(reader.member().pubkey());
              return Reply.events(
                  stream -> {
                    Feed feed = new Feed(ledger, reader.project().id(), admission, stream, since);
                    add(reader, feed);
                    stream.onClose(() -> remove(reader, feed));
                    feed.pump();
                  });
            });
  }

  /** Watching keeps no agent online, so a handle still does once its lease has run out. */
  private static Ledger.Work<Membership> admissionFor(Request request) {
    String project = ProjectNames.project(request.parameter("project"));
    if (Handle.isBorneBy(request)) {
      Handle handle = Handle.of(request);
      return tx -> tx.members().admit(project, tx.leases().holderOrLapsed(handle));
    }
    Pubkey key = request.caller().requireKey();
    return tx -> tx.members().admit(project, key);
  }

  private synchronized void requireRoom(Pubkey member) {
    if (streams.getOrDefault(member, 0) >= STREAMS_PER_MEMBER) {
      throw ErrorCode.RATE_LIMITED.because(
          "A member may have " + STREAMS_PER_MEMBER + " event streams open. Close some.");
    }
  }

  private synchronized void add(Membership reader, Feed feed) {
    feeds.computeIfAbsent(reader.project().id(), absent -> new HashSet<>()).add(feed);
    streams.merge(reader.member().pubkey(), 1, Integer::sum);
  }

  private synchronized void remove(Membership reader, Feed feed) {
    feeds.computeIfPresent(
        reader.project().id(), (same, open) -> open.remove(feed) && open.isEmpty() ? null : open);
    streams.computeIfPresent(
        reader.member().pubkey(), (same, count) -> count == 1 ? null : count - 1);
  }

  private synchronized List<Feed> feedsOf(String project) {
    return List.copyOf(feeds.getOrDefault(project, Set.of()));
  }

  private synchronized List<Feed> allFeeds() {
    return feeds.values().stream().flatMap(Set::stream).toList();
  }
}
