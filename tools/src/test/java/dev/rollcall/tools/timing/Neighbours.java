package dev.rollcall.tools.timing;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.logs.RelayLogs;
import dev.rollcall.client.internal.projects.ProjectTexts;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.client.projects.Project;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.projects.Member;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Everyone else at a site: peers, who are also members of its project, and as many strangers. */
final class Neighbours implements AutoCloseable {
  private record Machine(SigningKey key, Relay relay) {
    Address at(String session) {
      return new Address(key.pubkey(), session);
    }
  }

  private final Rollcall client;
  private final int peers;
  private final List<Machine> machines = new ArrayList<>();
  private int strangersNamed;

  /** Each peer has two devices. */
  Neighbours(Rollcall client, Project project, Invite way, int peers) {
    this.client = client;
    this.peers = peers;
    for (int n = 0; n < 2 * peers; n++) {
      SigningKey key = SigningKey.generate();
      machines.add(new Machine(key, new HttpRelay(way, key, InstantSource.system(), Map.of())));
    }
    inParallel(peers, n -> addDevice(peer(n)));
    for (int n = 0; n < peers; n++) {
      client.home().peers().add(name(n), peer(n).key.pubkey());
      project.invite(name(n), peer(n).key.pubkey(), Member.Role.MEMBER);
    }
  }

  String name(int number) {
    return "peer-" + number % peers;
  }

  void announce(int sessions) {
    inParallel(
        sessions,
        n -> {
          Machine machine = machines.get(n % machines.size());
          machine.relay.announce(announcement(machine.key, UUID.randomUUID().toString(), n));
        });
  }

  private static String announcement(SigningKey key, String session, int n) {
    Address address = new Address(key.pubkey(), session);
    String name = "host-" + key.pubkey().abbreviated();
    return new Announcement(
            address, name, "/srv/app" + n, "app" + n, Prose.line(n), now(), "codex", "main", true)
        .sign(key);
  }

  /**
   * Joins agents, who each post a broadcast and ten requests. One broadcast in twenty is a pin, and
   * one agent in twenty goes offline with its claim.
   */
  void work(int agents) {
    ProjectsClient own = OpenSession.projectsOf(client);
    ProjectTexts texts = own.logs().sealing(own.members().brokerOf("web"), "web", held -> held);
    List<Colleague> all = new CopyOnWriteArrayList<>();
    inParallel(agents, n -> all.add(new Colleague(peer(n).key, peer(n).relay, texts, n)));
    inParallel(agents, n -> all.get(n).work());
  }

  /** Straight into the home's store, since sealing and sending it all would take most of a run. */
  void fillHistory(int messages) {
    try (Store store = Store.in(((HomeFolder) client.home()).files())) {
      store.commit(
          sql -> {
            for (int n = 0; n < messages; n += 2) {
              Address other = peer(n / 2).at("old");
              Envelope question = past(other, client.address());
              Inbox.addText(
                  sql,
                  question,
                  name(n / 2),
                  note(n),
                  Address.homeOf(question.from().pubkey()),
                  now());
              Envelope answer = past(client.address(), other);
              Outbox.add(sql, answer, note(n + 1), null);
              Outbox.settle(sql, answer.id(), Status.READ, null);
            }
            return sql.update("UPDATE inbox SET status = 'read', owed = 0");
          });
    }
  }

  void write(Address to, int messages) {
    List<Relay.Parcel> parcels =
        IntStream.range(0, messages).parallel().mapToObj(n -> parcel(to, n)).toList();
    for (int from = 0; from < messages; from += 100) {
      peer(from).relay.send(parcels.subList(from, Math.min(from + 100, messages)));
    }
  }

  /** Returns the message's id. */
  String writeToPerson() {
    Relay.Parcel parcel = parcel(new Address(client.home().identity(), "person"), 1);
    peer(1).relay.send(List.of(parcel));
    return parcel.id();
  }

  /** The key of a listed stranger, another each time. */
  String nextStranger() {
    return machines.get(peers + strangersNamed++).key.pubkey().toString();
  }

  private Relay.Parcel parcel(Address to, int n) {
    Envelope envelope = Envelope.seal(peer(n).at("api"), to, note(n), now(), Limits.DEFAULT_TTL_MS);
    return new Relay.Parcel(
        envelope.id(), to.toString(), envelope.expires(), envelope.sign(peer(n).key));
  }

  @Override
  public void close() {
    machines.forEach(machine -> machine.relay.close());
  }

  private static void addDevice(Machine owner) {
    SigningKey first = owner.key;
    SigningKey invite = SigningKey.generate();
    Pubkey identity = first.pubkey();
    DeviceLog log = new DeviceLog(identity);
    long now = now();
    Log.Written start = log.write(DeviceLog.start("laptop"), identity, first, Map.of(), now);
    Map<Pubkey, GroupKey> held = Map.of(start.key().pubkey(), start.key());
    List<Entry> entries =
        Stream.of(
                start,
                log.write(DeviceLog.inviteDevice(invite.pubkey(), now), identity, first, held, now),
                log.write(
                    DeviceLog.accept(invite, "desk"), identity, SigningKey.generate(), held, now))
            .map(Log.Written::entry)
            .toList();
    new RelayLogs(owner.relay).restore(log, entries, Set.of(), Map.of());
  }

  private Machine peer(int number) {
    return machines.get(number % peers);
  }

  private static Envelope past(Address from, Address to) {
    return new Envelope(Envelope.newId(), from, to, now(), now() + Limits.DEFAULT_TTL_MS, "");
  }

  private static Content.Note note(int number) {
    return new Content.Note(Prose.message(number), null, null);
  }

  private static long now() {
    return System.currentTimeMillis();
  }

  /** On more threads than cores, so that writes share their syncs. */
  private static void inParallel(int count, IntConsumer work) {
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try {
      IntStream.range(0, count)
          .mapToObj(n -> CompletableFuture.runAsync(() -> work.accept(n), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }
  }
}
