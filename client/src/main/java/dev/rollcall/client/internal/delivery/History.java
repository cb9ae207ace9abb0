package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Mail;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.OpenQuestions;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Search;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Looks up a home's stored mail.
 *
 * @param forModel whether the session runs in an agent host, and so must not see the person's mail
 */
public record History(Self self, Store store, Contacts contacts, boolean forModel) {
  private static final Pattern ID_PREFIX = Pattern.compile("[0-9a-f]{4,32}");

  private static final int SEARCHED_FOR_A_WRITER = 1000;

  private record Dated(long at, Mail mail) {}

  public Mail sent(String id) {
    return mail(entry(id));
  }

  public List<Mail> undelivered() {
    return store.read(Outbox::unread).stream()
        .filter(sent -> !ForPerson.KINDS.contains(sent.kind()))
        .map(this::mail)
        .toList();
  }

  public List<Mail> search(@Nullable String peer, String words, int limit) {
    String label =
        peer != null && Recipient.parse(peer) instanceof Recipient.InProject
            ? Naming.fold(peer)
            : null;
    Pubkey key = peer == null || label != null ? null : contacts.resolve(peer);
    List<String> wanted = List.of(Naming.fold(words).split("\\s+"));
    Search search =
        new Search(
            key,
            name -> label == null || (name != null && label.equals(Naming.fold(name))),
            this::maySee,
            text -> words.isBlank() || wanted.stream().allMatch(Naming.fold(text)::contains),
            limit);
    List<Outbox.Entry> sent = store.read(sql -> Outbox.search(sql, search));
    List<Inbox.Entry> received = store.read(sql -> Inbox.search(sql, search));
    List<Dated> all = new ArrayList<>();
    // By this machine's clock in both directions, so that an answer never stands before its
    // question.
    received.forEach(entry -> all.add(new Dated(entry.receivedAt(), mail(entry))));
    sent.forEach(entry -> all.add(new Dated(entry.ts(), mail(entry))));
    Collections.reverse(all);
    all.sort(Comparator.comparingLong(Dated::at));
    return all.stream()
        .skip(Math.max(0, all.size() - Math.max(limit, 0)))
        .map(Dated::mail)
        .toList();
  }

  Outbox.Entry entry(String id) {
    return only(store.read(sql -> Outbox.startingWith(sql, prefix(id))), id)
        .orElseThrow(
            () ->
                ErrorCode.UNKNOWN_MESSAGE.because(
                    "This home sent no message " + id + ". `rollcall history` shows the ids."));
  }

  /** A message in either direction. Mail between this home's sessions is both, and counts once. */
  Optional<Mail> withId(String id) {
    Map<String, Mail> found = new HashMap<>();
    store.read(sql -> Inbox.startingWith(sql, prefix(id))).stream()
        .filter(one -> maySee(one.session()))
        .forEach(one -> found.merge(one.id(), mail(one), History::refuseSharedId));
    store.read(sql -> Outbox.startingWith(sql, prefix(id))).stream()
        .filter(one -> maySee(one.session()))
        .forEach(one -> found.putIfAbsent(one.id(), mail(one)));
    return only(List.copyOf(found.values()), id);
  }

  /** What this home calls a message's recipient now. */
  @Nullable String nameOf(Outbox.Entry sent) {
    return Recipient.at(sent.to(), sent.label()) instanceof Recipient.InProject
        ? sent.label()
        : contacts.peerName(sent.to().pubkey()).orElse(null);
  }

  /**
   * Where a member wrote from: the message with this id or prefix, or with null their latest that
   * is no question.
   */
  Optional<Address> writer(Recipient.ToMember member, @Nullable String id) {
    String prefix = Naming.fold(Objects.requireNonNullElse(id, ""));
    return search(member.toString(), "", SEARCHED_FOR_A_WRITER).stream()
        .filter(mail -> !mail.outgoing() && mail.id().startsWith(prefix))
        .filter(
            mail ->
                id != null
                    || !store.read(sql -> OpenQuestions.isQuestion(sql, mail.from(), mail.id())))
        .map(Mail::from)
        .reduce((older, newer) -> newer);
  }

  /** Empty for a whole id that is not stored, which a reply may still name. */
  Optional<Inbox.Entry> received(Pubkey sender, String id) {
    Optional<Inbox.Entry> found =
        only(
            store.read(
                sql ->
                    Inbox.startingWith(sql, contacts.identities().identityOf(sender), prefix(id))),
            id);
    if (found.isEmpty() && !Envelope.isId(id)) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          "No message from that peer has an id that starts with " + id + ".");
    }
    return found;
  }

  private boolean maySee(String session) {
    return !forModel || !Address.isForPerson(session);
  }

  /** Senders choose ids, so one could try to pass its files off as another's. */
  private static Mail refuseSharedId(Mail one, Mail other) {
    throw ErrorCode.UNKNOWN_MESSAGE.because(
        "Both %s and %s sent a message with the id %s. Ask for it to be sent anew."
            .formatted(one.peer(), other.peer(), one.id()));
  }

  private static String prefix(String id) {
    String prefix = Naming.fold(id);
    if (!ID_PREFIX.matcher(prefix).matches()) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          "A message id is 32 hex digits; its first 4 or more will do.");
    }
    return prefix;
  }

  private static <T> Optional<T> only(List<T> matches, String id) {
    if (matches.size() > 1) {
      throw ErrorCode.UNKNOWN_MESSAGE.because(
          "Several message ids start with " + id + ". Give more digits.");
    }
    return matches.isEmpty() ? Optional.empty() : Optional.of(matches.get(0));
  }

  private Mail mail(Outbox.Entry sent) {
    return new Mail(
        sent.id(),
        true,
        self.mailbox(sent.session()),
        sent.to(),
        nameOf(sent),
        sent.kind(),
        sent.text(),
        sent.ts(),
        sent.expires(),
        sent.status(),
        sent.reason(),
        sent.inReplyTo(),
        sent.replacedBy(),
        sent.attachments());
  }

  private Mail mail(Inbox.Entry received) {
    return new Mail(
        received.id(),
        false,
        received.from(),
        self.mailbox(received.session()),
        received.peer(),
        received.kind(),
        received.text(),
        received.ts(),
        received.expires(),
        received.status(),
        null,
        received.inReplyTo(),
        null,
        received.attachments());
  }
}
