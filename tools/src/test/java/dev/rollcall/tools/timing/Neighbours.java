package dev.rollcall.tools.timing;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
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
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.Posting;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Everyone else at a site: peers, who are also members of its project, and as many strangers. */
final class Neighbours implements AutoCloseable {
  private static final List<String> CAPABILITIES = List.of("build", "test", "review", "docs");

  private record Machine(SigningKey key, Relay relay) {
    Address at(String session) {
      return new Address(key.pubkey(), session);
    }
  }

  private final Rollcall client;
  private final int peers;
  private final List<Machine> machines = new ArrayList<>();

  Neighbours(Rollcall client, Project project, int peers) {
    this.client = client;
    this.peers = peers;
    for (int n = 0; n < 2 * peers; n++) {
      SigningKey key = SigningKey.generate();
      Invite way = client.home().relays().get(0);
      machines.add(new Machine(key, new HttpRelay(way, key, InstantSource.system(), Map.of())));
      if (n < peers) {
        client.home().peers().add(name(n), key.pubkey());
        project.invite(name(n), key.pubkey(), Member.Role.MEMBER);
      }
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

  static String announcement(SigningKey key, String session, int n) {
    Address address = new Address(key.pubkey(), session);
    String name = "host-" + key.pubkey().abbreviated();
    return new Announcement(
            address, name, "/srv/app" + n, "app" + n, Prose.line(n), now(), "codex", "main", true)
        .sign(key);
  }

  /** Joins agents, who post requests. One in five stays open, and the others get a result. */
  void work(int agents, int requests) {
    inParallel(
        agents,
        n -> {
          Machine owner = peer(n);
          String capability = CAPABILITIES.get(n % CAPABILITIES.size());
          Joining joining =
              Joining.as("agent-" + n).withCaps(List.of(capability)).withCard(Prose.line(n));
          Object body = joining.toJson().put("project", "web").put("session", "s" + n);
          Joined joined = owner.relay.call(Relay.Call.post("/api/join", body), Joined.class);
          for (int number = n; number < requests; number += agents) {
            post(owner, joined, "cap:" + capability, number, number / agents % 5 != 0);
          }
        });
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

  Relay.Parcel parcel(Address to, int n) {
    Envelope envelope = Envelope.seal(peer(n).at("api"), to, note(n), now(), Limits.DEFAULT_TTL_MS);
    return new Relay.Parcel(
        envelope.id(), to.toString(), envelope.expires(), envelope.sign(peer(n).key));
  }

  @Override
  public void close() {
    machines.forEach(machine -> machine.relay.close());
  }

  private static void post(Machine owner, Joined agent, String target, int n, boolean finish) {
    String id = Envelope.newId();
    long expires = now() + Limits.DEFAULT_TTL_MS;
    Posting posting =
        new Posting(
            id, "web", agent.name(), owner.key.pubkey(), target, Prose.message(n), now(), expires);
    List<Relay.Call> calls =
        List.of(
            Relay.Call.post("/api/requests", posting.sign(owner.key)),
            Relay.Call.post("/api/requests/" + id + "/claim", Map.of()),
            Relay.Call.post(
                "/api/requests/" + id + "/complete", Map.of("result", Prose.message(n + 1))));
    calls
        .subList(0, finish ? calls.size() : 1)
        .forEach(call -> owner.relay.call(call.bearing(agent.handle()), Object.class));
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
  private static void inParallel(int count, java.util.function.IntConsumer work) {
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
