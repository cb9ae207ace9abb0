package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.contacts.ProjectDirectory;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Pubkey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Seals queued texts just before they go out. Since one was written, its device may have been
 * revoked, its member removed, its identity's key replaced, or this home moved.
 */
public record Resealer(
    Self self, Store store, Envelopes envelopes, ProjectDirectory projects, Outcomes outcomes) {
  private static final String REVOKED = "the device that it was for has been revoked";
  private static final String REMOVED = "its recipient is no longer a member of the project";

  /**
   * Leaves out what must no longer go out.
   *
   * @param fresh by its id, mail that was sealed a moment ago, by logs that were read for it
   */
  List<Relay.Parcel> renew(
      Relay relay, List<Relay.Parcel> queued, Function<String, Optional<Relay.Parcel>> fresh) {

    List<Relay.Parcel> parcels = new ArrayList<>();
    Set<String> waitedFor = new HashSet<>();
    Map<String, Boolean> removed = new HashMap<>();
    for (Relay.Parcel parcel : queued) {
      Optional<Relay.Parcel> sealed = fresh.apply(parcel.id());
      if (sealed.isEmpty() && store.read(sql -> Outbox.has(sql, parcel.id()))) {
        if (isForAFormerMember(relay, parcel, removed)) {
          refuse(parcel, REMOVED);
          continue;
        }
        waitedFor.add(parcel.to());
      }
      parcels.add(sealed.orElse(parcel));
    }
    Identities identities = envelopes.identities();
    Set<Pubkey> logs = new HashSet<>();
    waitedFor.forEach(to -> logs.add(identities.identityOf(Address.parse(to).pubkey())));
    identities.refreshEach(relay, logs);
    List<Relay.Parcel> left = withoutRevoked(parcels);
    return left.stream().anyMatch(parcel -> SendQueue.Unsealed.in(parcel).isPresent())
        ? Parallel.map(left, this::seal)
        : left;
  }

  private List<Relay.Parcel> withoutRevoked(List<Relay.Parcel> parcels) {
    Map<String, Boolean> revoked = new HashMap<>();
    List<Relay.Parcel> left = new ArrayList<>();
    for (Relay.Parcel parcel : parcels) {
      if (!revoked.computeIfAbsent(parcel.to(), to -> envelopes.isRevoked(Address.parse(to)))) {
        left.add(parcel);
      } else {
        refuse(parcel, REVOKED);
      }
    }
    return left;
  }

  /** Mail that no relay has had may have been written after the removal, during an outage. */
  private boolean isForAFormerMember(Relay relay, Relay.Parcel parcel, Map<String, Boolean> known) {
    String label = store.read(sql -> Outbox.labelIfPending(sql, parcel.id())).orElse("");
    return Recipient.parse(label) instanceof Recipient.InProject named
        && known.computeIfAbsent(
            parcel.to(),
            to -> projects.lacksMember(relay, named.project(), Address.parse(to).pubkey()));
  }

  private void refuse(Relay.Parcel parcel, String reason) {
    if (store.commit(
        sql ->
            SendQueue.has(sql, parcel.id()) && outcomes.recipientGone(sql, parcel.id(), reason))) {
      self.mailStored.fire();
    }
  }

  private Optional<Relay.Parcel> seal(Relay.Parcel parcel) {
    SendQueue.Unsealed text = SendQueue.Unsealed.in(parcel).orElse(null);
    if (text == null) {
      return Optional.of(parcel);
    }
    return store
        .read(sql -> Outbox.find(sql, text.id()))
        .map(sent -> seal(text.from(), sent).payload())
        .map(payload -> new Relay.Parcel(parcel.id(), parcel.to(), parcel.expires(), payload));
  }

  private Envelopes.Signed seal(Address from, Outbox.Entry sent) {
    return envelopes
        .sealerFor(sent.to())
        .seal(
            new Envelope(sent.id(), from, sent.to(), sent.ts(), sent.expires(), ""),
            new Content.Note(
                Objects.requireNonNull(sent.text()),
                sent.inReplyTo(),
                sent.family().equals(sent.id()) ? null : sent.family(),
                sent.question(),
                sent.urgent(),
                sent.attachments()));
  }
}
