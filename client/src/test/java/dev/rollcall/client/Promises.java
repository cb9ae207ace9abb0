package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * What the design promises under "Delivery", checked against what the simulated agents did and saw.
 */
final class Promises {
  /** One message. A resend has the text of the first, which therefore names their family. */
  record Letter(String id, Address from, Address to, String text, int number, boolean lasting) {}

  final List<Letter> letters = new ArrayList<>();
  private final Set<String> readTexts = new HashSet<>();
  private final Set<String> resentTexts = new HashSet<>();
  private final Set<String> noticed = new HashSet<>();
  private final Set<List<Address>> toldOfMany = new HashSet<>();
  private final Map<String, Status> lastStatus = new HashMap<>();
  private final Map<List<Address>, Integer> lastRead = new HashMap<>();
  boolean relaysLostMail;

  void sent(Sent sent, Address from, String text, boolean lasting) {
    if (letters.stream().anyMatch(letter -> letter.text().equals(text))) {
      resentTexts.add(text);
    }
    letters.add(new Letter(sent.id(), from, sent.to(), text, letters.size(), lasting));
  }

  void handedOver(Message message, Address reader, Pubkey stranger) {
    if (message.kind() == Message.Kind.NOTICE && message.inReplyTo() == null) {
      assertThat(message.text()).as("only eviction concerns no one message").contains("evicted");
      assertThat(relaysLostMail).as("mail was evicted").isTrue();
      return;
    }
    if (message.kind() == Message.Kind.NOTICE) {
      assertThat(letter(message.inReplyTo()).from())
          .as("a notice goes to the sender")
          .isEqualTo(reader);
      assertThat(noticed.add(message.inReplyTo())).as("one notice for each message").isTrue();
      if (message.text().startsWith("Many of your messages")) {
        toldOfMany.add(List.of(reader, letter(message.inReplyTo()).to()));
      }
      return;
    }
    Letter letter = letter(message.id());
    assertThat(List.of(message.from(), reader, message.text()))
        .isEqualTo(List.of(letter.from(), letter.to(), letter.text()));
    assertThat(letter.from().pubkey())
        .as("a stranger's mail is never shown")
        .isNotEqualTo(stranger);
    assertThat(readTexts.add(letter.text())).as("%s is handed over once", letter).isTrue();
    Integer before = lastRead.put(List.of(letter.from(), letter.to()), letter.number());
    if (before != null && !relaysLostMail) {
      assertThat(letter.number()).as("order between two sessions").isGreaterThan(before);
    }
  }

  /** A status never claims more than happened, and never goes back. */
  void observe(Letter letter, Mail mail, BooleanSupplier storedByRecipient) {
    Status now = mail.status();
    Status before = lastStatus.put(letter.id(), now);
    if (now == Status.READ) {
      assertThat(readTexts).as("read means handed over").contains(letter.text());
    } else if (now == Status.DELIVERED) {
      assertThat(storedByRecipient.getAsBoolean()).as("delivered means stored").isTrue();
    }
    if (before != null && before != now) {
      assertThat(before.isOpen() ? now.compareTo(before) > 0 : now == Status.READ)
          .as("%s became %s", before, now)
          .isTrue();
    }
  }

  /** Once the faults have stopped for a while, mail that had the time got through. */
  void checkHealed(Letter letter, Mail mail, Pubkey stranger) {
    boolean refusedForItsDate = mail.reason() != null && mail.reason().contains("clock");
    if (letter.lasting() && !refusedForItsDate) {
      assertThat(mail.status())
          .as("%s", letter)
          .isEqualTo(letter.from().pubkey().equals(stranger) ? Status.REJECTED : Status.READ);
    }
  }

  /** Past every expiry, each message was read, or its sender was told. */
  void checkEnded(Letter letter, Mail mail) {
    assertThat(mail.status().isOpen()).as("%s is still %s", letter, mail.status()).isFalse();
    boolean amongMany =
        mail.status() == Status.EXPIRED && toldOfMany.contains(List.of(letter.from(), letter.to()));
    if (mail.status() != Status.READ && mail.replacedBy() == null && !amongMany) {
      assertThat(noticed).as("the sender of %s is told", letter).contains(letter.id());
    }
    if (mail.status() == Status.REJECTED && !resentTexts.contains(letter.text())) {
      assertThat(readTexts).as("rejected means unread").doesNotContain(letter.text());
    }
  }

  private Letter letter(String id) {
    return letters.stream()
        .filter(letter -> letter.id().equals(id))
        .findAny()
        .orElseThrow(() -> new AssertionError("Nobody sent " + id));
  }
}
