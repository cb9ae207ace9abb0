package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Limits;
import java.util.ArrayList;
import java.util.List;

/** Turns what the inbox owes into receipts: one for all of a sender's messages that stand alike. */
final class Receipts {
  static final int IDS_AT_ONCE = 2048;

  private Receipts() {}

  /** Queues every receipt that is owed, and returns for how many messages. */
  static int queue(Envelopes envelopes, Store store) {
    // A slow handler must not hold back word of the messages before the one that it is on.
    if (store.read(Inbox::anyHanded)) {
      store.commit(Inbox::markHandedRead);
    }
    int all = 0;
    int more;
    do {
      List<Inbox.Owed> owed = store.read(sql -> Inbox.owed(sql, IDS_AT_ONCE));
      more = owed.isEmpty() ? 0 : queue(envelopes, store, owed);
      all += more;
    } while (more == IDS_AT_ONCE);
    return all;
  }

  private static int queue(Envelopes envelopes, Store store, List<Inbox.Owed> owed) {
    List<Envelopes.Signed> receipts = new ArrayList<>();
    for (Inbox.Owed alike : owed) {
      if (!envelopes.isRevoked(alike.receipts())) {
        Content receipt = new Content.Receipt(alike.ids(), alike.status(), alike.reason());
        receipts.add(
            envelopes.seal(
                envelopes.self().address(), alike.receipts(), receipt, Limits.MAX_TTL_MS));
      }
    }
    // Synced, and all before it: a sender who hears "read" never sends that message again.
    return store.commitDurably(
        sql -> {
          receipts.forEach(
              receipt -> SendQueue.addReceipt(sql, receipt.envelope(), receipt.payload()));
          owed.forEach(alike -> Inbox.markPaid(sql, alike));
          return owed.stream().mapToInt(alike -> alike.ids().size()).sum();
        });
  }
}
