package dev.rollcall.client;

import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.Signals;
import dev.rollcall.client.internal.delivery.Courier;
import dev.rollcall.client.internal.delivery.Forwarder;
import dev.rollcall.client.internal.delivery.Intake;
import dev.rollcall.client.internal.delivery.Ledger;
import dev.rollcall.client.internal.delivery.Outcomes;
import dev.rollcall.client.internal.delivery.Posting;
import dev.rollcall.client.internal.delivery.Reader;
import dev.rollcall.client.internal.delivery.Sender;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.presence.VerifiedBefore;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Announcers;
import dev.rollcall.client.internal.store.Liveness;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.client.internal.store.Store;
import java.util.List;

/** Wires a client together. Each part uses only those above it. */
final class Parts implements AutoCloseable {
  final Signals signals = new Signals();
  final Self self;
  final Store store;
  final Liveness liveness;
  final Announcers announcers;
  final Relays relays;
  final Directory directory;
  final Courier courier;
  final Sender sender;
  final Reader reader;
  final Ledger ledger;

  Parts(Home home, Self self, List<Relay> connections, boolean inMemory) {
    Peers peers = home.peers();
    this.self = self;
    store = inMemory ? Store.inMemory() : Store.in(home.files());
    liveness = new Liveness(inMemory ? null : home.files().child("running"));
    announcers = new Announcers(liveness);
    RelayLog log = new RelayLog(store, self::now);
    relays = new Relays(connections, log);
    directory =
        new Directory(relays, log, peers, new VerifiedBefore(inMemory ? null : home.files()));
    Outcomes outcomes = new Outcomes(self, peers, announcers);
    Intake intake = new Intake(self, store, peers, peers::addClaiming, outcomes, signals);
    Forwarder forwarder = new Forwarder(store, relays, outcomes);
    courier =
        new Courier(self, store, relays, directory, intake, forwarder, outcomes, liveness, signals);
    ledger = new Ledger(self, store, peers);
    sender =
        new Sender(
            self, store, peers, directory, ledger, new Posting(self, store, forwarder, signals));
    reader = new Reader(self, store, liveness, signals);
  }

  @Override
  public void close() {
    relays.close();
    store.close();
    liveness.release();
  }
}
