package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.protocol.projects.Event;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Reads logs for streams, so that all who stand at the same event cost one read. Thread-safe. */
final class SharedPages {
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
        .transact(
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
