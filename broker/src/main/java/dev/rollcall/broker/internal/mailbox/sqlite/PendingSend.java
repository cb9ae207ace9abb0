package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request's items, and their outcome, which is held back until their commit is known. */
final class PendingSend {
  private static final int LARGE_PAYLOAD_BYTES = 32 * 1024;

  final CompletableFuture<Integer> result = new CompletableFuture<>();
  final List<Address> recipients = new ArrayList<>(1);
  int evicted;

  private final String senderKey;
  private final List<SendItem> items;
  private @Nullable RollcallException refusal;

  PendingSend(String senderKey, List<SendItem> items) {
    this.senderKey = senderKey;
    this.items = items;
  }

  /** Its bytes cost more than a sync or a round trip, so waiting to share those gains nothing. */
  boolean isLarge() {
    return !items.isEmpty() && items.get(0).payload().length() >= LARGE_PAYLOAD_BYTES;
  }

  void write(TieredMailboxes tiers, long now) throws SQLException {
    SenderUsage sender = tiers.sender(senderKey);
    TieredMailboxes.Room room = tiers.makeRoom(sender, items, now);
    evicted = room.evicted();
    refusal = room.refusal();
    if (refusal == null) {
      evicted += tiers.append(sender, items, now, recipients);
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
