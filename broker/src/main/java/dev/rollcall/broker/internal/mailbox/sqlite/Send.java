package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.broker.internal.mailbox.Letter;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request's letters, and their outcome, which is held back until their commit is known. */
final class Send {
  final CompletableFuture<Integer> result = new CompletableFuture<>();
  final List<Address> recipients = new ArrayList<>(1);
  int evicted;

  private final String senderKey;
  private final List<Letter> letters;
  private @Nullable RollcallException refusal;

  Send(String senderKey, List<Letter> letters) {
    this.senderKey = senderKey;
    this.letters = letters;
  }

  void write(Tiers tiers, long now) throws SQLException {
    Sender sender = tiers.sender(senderKey);
    Tiers.Room room = tiers.makeRoom(sender, letters, now);
    evicted = room.evicted();
    refusal = room.refusal();
    if (refusal == null) {
      evicted += tiers.append(sender, letters, now, recipients);
    }
  }

  void complete() {
    if (refusal == null) {
      result.complete(evicted);
    } else {
      result.completeExceptionally(refusal);
    }
  }
}
