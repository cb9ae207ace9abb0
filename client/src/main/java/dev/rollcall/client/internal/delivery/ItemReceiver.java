package dev.rollcall.client.internal.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Attention;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.store.AttentionItems;
import dev.rollcall.client.internal.store.AttentionItems.Item;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Serves;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides whose word counts about what needs the person, and stores it. */
public record ItemReceiver(Self self, Identities identities) {
  /** Whether it is from a device of the person's, or from a seat that one of those vouches for. */
  boolean counts(Pubkey signer, ForPerson content) {
    JsonNode serves =
        content instanceof ForPerson.Raised raised
            ? raised.serves()
            : content instanceof ForPerson.Ended ended ? ended.serves() : null;
    return isPersons(signer)
        || Serves.verify(serves)
            .filter(word -> word.bot().equals(signer) && isPersons(word.device()))
            .isPresent();
  }

  /** Returns why it is rejected, if it is. */
  Optional<String> take(Sql sql, Envelope envelope, ForPerson content) {
    Pubkey signer = envelope.signer();
    if (!counts(signer, content)) {
      return Optional.of("only the person's own devices and seats may send that");
    }
    if (content instanceof ForPerson.Answered answer) {
      return takeAnswer(sql, answer, signer);
    }
    Optional<Item> known = AttentionItems.find(sql, content.item());
    if (content instanceof ForPerson.Raised raised) {
      AttentionItems.add(sql, new Item(raised, signer, envelope.expires(), null, null, ""));
    } else if (isPersons(signer) || known.map(item -> signer.equals(item.raiser())).orElse(true)) {
      end(sql, content.item(), null);
    }
    return Optional.empty();
  }

  /** The home that asked takes the first answer that it gets, and gives it to the asker. */
  public Optional<String> takeAnswer(Sql sql, ForPerson.Answered answer, Pubkey device) {
    Optional<Item> question = AttentionItems.find(sql, answer.item());
    if (question.isPresent() && !answer.isTo(question.get().raised(), device)) {
      return Optional.of("it was not signed for that question");
    }
    String name = nameOf(device).orElse(answer.name());
    if (!end(sql, answer.item(), name)) {
      // Other devices may hear of two answers in either order, so only this one can say which lost.
      return AttentionItems.wasRaisedHere(sql, answer.item())
          ? Optional.of("the question had been answered or withdrawn")
          : Optional.empty();
    }
    String mailbox = question.map(Item::mailbox).orElse(null);
    if (mailbox != null
        && question.get().raised().cause().equals(Attention.Kind.QUESTION.toString())) {
      String label =
          "Question %s was answered on your user's device %s:\n"
              .formatted(Text.shortId(answer.item()), Text.visible(name.replaceAll("\\R", " ")));
      AttentionItems.deliverAnswer(
          sql, self.mailbox(mailbox), answer.item(), label + answer.answer(), self.now());
    }
    return Optional.empty();
  }

  /** Mail that an item stood for is read with its end. Returns false if it had ended before. */
  public boolean end(Sql sql, String id, @Nullable String answeredOn) {
    AttentionItems.markMailRead(sql, id);
    return AttentionItems.end(sql, id, answeredOn, self.now() + Limits.MAX_TTL_MS);
  }

  /** An identity of one device has no log to name it. */
  public Optional<String> nameOf(Pubkey device) {
    return identities.log(identities.identityOf(device)).devices().stream()
        .filter(one -> one.key().equals(device))
        .map(DeviceLog.Device::name)
        .findFirst();
  }

  private boolean isPersons(Pubkey device) {
    return !identities.isRevoked(device)
        && self.owner().person().equals(Optional.of(identities.identityOf(device)));
  }
}
