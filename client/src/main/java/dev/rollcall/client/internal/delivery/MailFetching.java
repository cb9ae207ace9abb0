package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Attachments;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a message's files by its id, and the relays that may have them. */
public record MailFetching(History history, MailSync sync, Relays relays, Transfers transfers)
    implements Attachments {
  @Override
  public List<Fetched> fetch(Wanted wanted) {
    return transfers.fetch(
        stored(wanted.id())
            .or(() -> arriving(wanted.id()))
            .orElseThrow(
                () ->
                    ErrorCode.UNKNOWN_MESSAGE.because(
                        "This home has no message "
                            + wanted.id()
                            + ". `rollcall history` shows the ids.")),
        wanted);
  }

  /** Asks no relay. */
  public Optional<Transfers.Source> stored(String id) {
    return history.withId(id).map(this::sourceOf);
  }

  /** For mail that still waits at a relay. It stays unread. */
  public Optional<Transfers.Source> arriving(String id) {
    Reach reach = sync.exchange(history.self().mailboxes());
    Optional<Transfers.Source> found = stored(id);
    if (found.isEmpty()) {
      reach.require();
    }
    return found;
  }

  private Transfers.Source sourceOf(Mail mail) {
    Map<String, String> text = mail.text() == null ? Map.of() : Map.of("message.txt", mail.text());
    return new Transfers.Source(
        mail.id(), mail.attachments(), text, this::answeringFirst, "/attachments");
  }

  private List<Relay> answeringFirst() {
    List<RelayUrl> answered = relays.ask(Relays.Patience.BRIEF, Relay::features).reach().answered();
    return relays.all().stream()
        .sorted(Comparator.comparing(relay -> !answered.contains(relay.url())))
        .toList();
  }
}
