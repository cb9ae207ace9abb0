package dev.rollcall.broker.internal.roster;

import dev.rollcall.protocol.Address;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Changes the roster: this broker's alone, or that of all the brokers on a database. */
public interface RosterWriter {
  CompletionStage<?> announce(Listing listing);

  CompletionStage<?> unregister(Address address);

  /** When the relay last started, as clients should see it. */
  long startedAt();

  static RosterWriter local(Roster roster, long startedAt) {
    CompletionStage<?> done = CompletableFuture.completedFuture(null);
    return new RosterWriter() {
      @Override
      public CompletionStage<?> announce(Listing listing) {
        roster.announce(listing);
        return done;
      }

      @Override
      public CompletionStage<?> unregister(Address address) {
        roster.unregister(address);
        return done;
      }

      @Override
      public long startedAt() {
        return startedAt;
      }
    };
  }
}
