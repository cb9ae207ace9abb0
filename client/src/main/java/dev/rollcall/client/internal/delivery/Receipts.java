package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Limits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns what the inbox owes into receipts: one for all of a sender's messages that stand alike. */
final class Receipts {
  static final int IDS_AT_ONCE = 2048;

  private Receipts() {}

  /** Queues every receipt that is owed, and returns whether there was one. */
  static boolean queue(Envelopes envelopes, Store store) {
    // A slow handler must not hold back word of the messages before the one that it is on.
    if (store.read(Inbox::anyHanded)) {
      store.commit(Inbox::markHandedRead);
    }
    boolean any = false;
    List<Inbox.Owed> owed;
    do {
      owed = store.read(sql -> Inbox.owed(sql, IDS_AT_ONCE));
      if (!owed.isEmpty()) {
        queue(envelopes, store, owed);
        any = true;
      }
    } while (owed.size() == IDS_AT_ONCE);
    return any;
  }

  private static void queue(Envelopes envelopes, Store store, List<Inbox.Owed> owed) {
    Map<String, List<Inbox.Owed>> alike = new LinkedHashMap<>();
    owed.forEach(
        one ->
            alike
                .computeIfAbsent(
                    one.receipts() + " " + one.status() + " " + one.reason(),
                    key -> new ArrayList<>())
                .add(one));
    List<Envelopes.Signed> receipts = new ArrayList<>();
    for (List<Inbox.Owed> group : alike.values()) {
      Inbox.Owed first = group.get(0);
      Content receipt =
          new Content.Receipt(
              group.stream().map(Inbox.Owed::id).toList(), first.status(), first.reason());
      if (!envelopes.isRevoked(first.receipts())) {
        receipts.add(
            envelopes.seal(
                envelopes.self().address(), first.receipts(), receipt, Limits.MAX_TTL_MS));
      }
    }
    // Synced, and all before it: a sender who hears "read" never sends that message again.
    store.commitDurably(
        sql -> {
          receipts.forEach(
              receipt -> SendQueue.addReceipt(sql, receipt.envelope(), receipt.payload()));
          owed.forEach(one -> Inbox.markPaid(sql, one));
          return receipts.size();
        });
  }
}
