package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.concurrent.Parallel;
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
 * revoked, its identity's key replaced, or this home moved.
 */
public record Resealer(Self self, Store store, Envelopes envelopes, Outcomes outcomes) {
  /**
   * Leaves out what must no longer go out.
   *
   * @param fresh by its id, mail that was sealed a moment ago, by logs that were read for it
   */
  List<Relay.Parcel> renew(
      Relay relay, List<Relay.Parcel> queued, Function<String, Optional<Relay.Parcel>> fresh) {

    List<Relay.Parcel> parcels = new ArrayList<>();
    Set<String> waitedFor = new HashSet<>();
    for (Relay.Parcel parcel : queued) {
      Optional<Relay.Parcel> sealed = fresh.apply(parcel.id());
      parcels.add(sealed.orElse(parcel));
      if (sealed.isEmpty() && store.read(sql -> Outbox.has(sql, parcel.id()))) {
        waitedFor.add(parcel.to());
      }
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
      } else if (store.commit(
          sql -> SendQueue.has(sql, parcel.id()) && outcomes.recipientRevoked(sql, parcel.id()))) {
        self.mailStored.fire();
      }
    }
    return left;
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
