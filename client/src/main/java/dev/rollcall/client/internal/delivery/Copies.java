package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Remembered;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.identity.Origin;
import java.util.List;
import java.util.Optional;

/**
 * Copies of this home that run elsewhere. They have its key, so one may take what is meant for the
 * other. A copy greets the home that it came from; both tell their person, and pass on to each
 * other what they take from {@code home}.
 */
public record Copies(Self self, Store store, Envelopes envelopes) {
  private static final Remembered MAILBOX = new Remembered("receipts");
  private static final Content GREETING = new Content.Receipt(List.of(), Status.DELIVERED, null);
  private static final int KEPT = 4;
  private static final String NOTICE =
      "A copy of this home has run elsewhere with the same key, or this one was restored. Copies take each other's mail for"
          + " sessions of the same name, such as cli. Give each machine a key of its own: `rollcall device invite`.";

  /** Greets the home that this one came from, if its store was last used in another place. */
  public void greetOriginal() {
    Optional<String> here = Optional.of(self.receipts().sessionId());
    if (!store.read(MAILBOX::get).equals(here)) {
      store.commit(
          sql -> {
            MAILBOX
                .get(sql)
                .filter(before -> !before.equals(here.get()))
                .ifPresent(before -> greet(sql, before));
            return MAILBOX.set(sql, here.get());
          });
    }
  }

  /** Learns of a copy from its greeting, or from a receipt for what only a copy can have sent. */
  void noteReceipt(Sql sql, Origin origin, Content.Receipt receipt) {
    String mailbox = origin.receipts().sessionId();
    if (!receipt.ids().isEmpty()) {
      if (Outbox.find(sql, receipt.ids().get(0)).isEmpty()) {
        tell(sql, self.receipts().sessionId());
      }
    } else if (origin.receipts().pubkey().equals(self.pubkey())) {
      greet(sql, mailbox);
      tell(sql, mailbox);
    }
  }

  /** Queues a message for each copy, as it came. */
  void passOn(Sql sql, String payload) {
    for (String copy :
        sql.texts("SELECT mailbox FROM copies ORDER BY noticed_at DESC LIMIT ?", KEPT)) {
      Address to = new Address(self.pubkey(), copy);
      SendQueue.addReceipt(
          sql, Envelope.blank(self.home(), to, self.now(), Limits.MAX_TTL_MS), payload);
    }
  }

  private void greet(Sql sql, String mailbox) {
    if (sql.update(
            "INSERT OR IGNORE INTO copies (mailbox, noticed_at) VALUES (?, ?)", mailbox, self.now())
        > 0) {
      Envelopes.Signed greeting =
          envelopes.seal(
              self.address(), new Address(self.pubkey(), mailbox), GREETING, Limits.MAX_TTL_MS);
      SendQueue.addReceipt(sql, greeting.envelope(), greeting.payload());
    }
  }

  private void tell(Sql sql, String copy) {
    Inbox.tellPerson(sql, self, "copy " + copy, NOTICE);
  }
}
