package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.http.EventStream;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Projects;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.projects.ledger.Topics;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One reader of a log. It is sent a page only when its socket has taken the one before, so a slow
 * reader holds nobody up. It is admitted anew whenever its access may have ended.
 */
final class LogStream implements Waiters.Waiter {
  private final Ledger ledger;
  private final SharedPages pages;
  private final String project;
  private final Ledger.Work<StoredMember> admission;
  private final Caller caller;
  private final EventStream stream;
  private final AtomicInteger wakes = new AtomicInteger();
  private final AtomicBoolean mustRecheck = new AtomicBoolean(true);
  private volatile @Nullable Long sent;

  LogStream(
      Ledger ledger,
      SharedPages pages,
      String project,
      Ledger.Work<StoredMember> admission,
      Caller caller,
      EventStream stream,
      @Nullable Long since) {
    this.ledger = ledger;
    this.pages = pages;
    this.project = project;
    this.admission = admission;
    this.caller = caller;
    this.stream = stream;
    this.sent = since;
  }

  @Override
  public void wake(Topics.@Nullable NewsSignal none) {
    if (wakes.getAndIncrement() == 0) {
      sendPage();
    }
  }

  @Override
  public void recheck() {
    mustRecheck.set(true);
    wake(null);
  }

  private void sendPage() {
    int heard = wakes.get();
    nextPage()
        .thenCompose(this::write)
        .whenComplete(
            (more, failure) -> {
              if (failure != null) {
                end(failure);
              } else if (more || wakes.addAndGet(-heard) > 0) {
                sendPage();
              }
            });
  }

  private CompletableFuture<Event.Page> nextPage() {
    if (mustRecheck.getAndSet(false)) {
      return ledger.transactIn(project, this::admittedPage);
    }
    // A deleted project fails the shared read, and admission then says why.
    return pages
        .after(project, sent)
        .handle(
            (page, failure) ->
                failure == null && page.events().stream().noneMatch(LogStream::mayBeARemoval)
                    ? CompletableFuture.completedFuture(page)
                    : ledger.transactIn(project, this::admittedPage))
        .thenCompose(page -> page);
  }

  private static boolean mayBeARemoval(Event event) {
    return event.type().equals(Event.MEMBER_REMOVED) || event.type().equals(Event.GAP);
  }

  private Event.Page admittedPage(Tx tx) throws SQLException {
    StoredProject admitted = admission.run(tx).project();
    if (!admitted.id().equals(project)) {
      throw Projects.unknown(admitted.name());
    }
    return tx.log(project).after(sent);
  }

  private CompletableFuture<Boolean> write(Event.Page page) {
    if (!caller.loginHolds().getAsBoolean()) {
      // With no error, so that a reader who has the new access token comes back by itself.
      stream.close();
      return CompletableFuture.completedFuture(false);
    }
    CompletableFuture<?> taken = CompletableFuture.completedFuture(true);
    for (Event event : page.events()) {
      taken = stream.send(event.seq(), event.type(), event);
      sent = event.seq();
    }
    return taken.thenApply(done -> page.more());
  }

  private void end(Throwable failure) {
    if (failure.getCause() instanceof RollcallException refusal) {
      stream.send(null, Event.ERROR, refusal.problem());
    }
    stream.close();
  }

  /** Reads logs for streams, so that all who stand at the same event cost one read. Thread-safe. */
  static final class SharedPages {
    private record Place(String project, @Nullable Long seq) {}

    private final Ledger ledger;
    private final Map<Place, CompletableFuture<Event.Page>> unstarted = new ConcurrentHashMap<>();

    SharedPages(Ledger ledger) {
      this.ledger = ledger;
    }

    /** Never joins a read that has begun, since that could miss what was just committed. */
    CompletableFuture<Event.Page> after(String project, @Nullable Long seq) {
      Place place = new Place(project, seq);
      CompletableFuture<Event.Page> own = new CompletableFuture<>();
      CompletableFuture<Event.Page> earlier = unstarted.putIfAbsent(place, own);
      if (earlier != null) {
        return earlier;
      }
      ledger
          .transactIn(
              project,
              tx -> {
                unstarted.remove(place, own);
                return tx.log(project).after(seq);
              })
          .whenComplete(
              (page, failure) -> {
                unstarted.remove(place, own);
                if (failure == null) {
                  own.complete(page);
                } else {
                  own.completeExceptionally(failure);
                }
              });
      return own;
    }
  }
}
