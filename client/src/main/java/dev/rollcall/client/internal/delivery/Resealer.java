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
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings queued mail up to date just before it goes out. Since it was sealed, its device may have
 * been revoked, its identity's key replaced, or this home moved.
 */
public final class Resealer {
  private final Self self;
  private final Store store;
  private final Envelopes envelopes;
  private final Outcomes outcomes;
  private final Set<String> fresh = ConcurrentHashMap.newKeySet();

  public Resealer(Self self, Store store, Envelopes envelopes, Outcomes outcomes) {
    this.self = self;
    this.store = store;
    this.envelopes = envelopes;
    this.outcomes = outcomes;
  }

  /** Spares mail that was sealed a moment ago, for as long as its first offer takes. */
  <T> T sparing(List<String> ids, Supplier<T> offer) {
    fresh.addAll(ids);
    try {
      return offer.get();
    } finally {
      ids.forEach(fresh::remove);
    }
  }

  List<Relay.Parcel> renew(Relay relay, List<Relay.Parcel> parcels) {
    Identities identities = envelopes.identities();
    Map<String, Outbox.Entry> waited = new HashMap<>();
    Set<Pubkey> recipients = new HashSet<>();
    for (Relay.Parcel parcel : parcels) {
      if (!fresh.contains(parcel.id())) {
        store
            .read(sql -> Outbox.find(sql, parcel.id()))
            .ifPresent(sent -> waited.put(sent.id(), sent));
      }
    }
    waited.values().forEach(sent -> recipients.add(identities.identityOf(sent.to().pubkey())));
    identities.refreshEach(relay, recipients);
    return Parallel.map(
        withoutRevoked(parcels), parcel -> Optional.of(reseal(parcel, waited.get(parcel.id()))));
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

  private Relay.Parcel reseal(Relay.Parcel parcel, Outbox.@Nullable Entry sent) {
    if (sent == null || sent.text() == null) {
      return parcel;
    }
    String replaces = sent.family().equals(sent.id()) ? null : sent.family();
    return envelopes
        .seal(
            Envelope.unverified(Json.parse(parcel.payload())),
            new Content.Note(
                sent.text(),
                sent.inReplyTo(),
                replaces,
                sent.question(),
                sent.urgent(),
                sent.attachments()))
        .parcel();
  }
}
