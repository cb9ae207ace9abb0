package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.listed;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PresenceTest {
  @RegisterExtension final World world = new World();
  private final Rollcall alice = world.open(world.alice, "cli");
  private final Address api = new Address(world.bob.pubkey(), "api");
  private final List<Message> received = new CopyOnWriteArrayList<>();

  @Test
  void aKilledSessionTurnsAwayThenGone() {
    world.list(world.bob, "api");
    assertThat(listed(alice).get(api).state()).isEqualTo(Presence.LIVE);
    world.clock.advance(Duration.ofSeconds(90));
    assertThat(listed(alice).get(api).state()).isEqualTo(Presence.AWAY);
    world.clock.advance(Duration.ofDays(1));
    assertThat(alice.send("bob", "hello?").presence()).isEqualTo(Presence.STALE);
    world.clock.advance(Duration.ofDays(2));
    assertThat(listed(alice)).isEmpty();
    assertFails(ErrorCode.NO_SESSION, () -> alice.send("bob", "hello?"));
  }

  @Test
  void aReplyGoesToTheSessionThatWroteEvenWhileASiblingIsLive() {
    world.list(world.bob, "api");
    world.open(world.bob, "api").send("alice#cli", "question");
    inbox(alice);
    world.clock.advance(Duration.ofHours(2));
    world.list(world.bob, "web");

    Sent sent = world.open(world.alice, "cli").send("bob", "answer");
    assertThat(List.of(sent.to(), sent.presence(), sent.liveSibling()))
        .containsExactly(api, Presence.AWAY, "web");
  }

  @Test
  void aReplyNamesItsQuestionByAPrefix() {
    Sent question = world.open(world.bob, "api").send("alice#cli", "question");
    world.open(world.bob, "web").send("alice#cli", "later");
    inbox(alice);

    alice.send(Draft.of("bob", "answer").replyingTo(question.id().substring(0, 8)));
    assertThat(inbox(world.open(world.bob, "api")))
        .extracting(Message::inReplyTo)
        .containsExactly(question.id());
  }

  @Test
  void aSessionNeverPicksItself() {
    Rollcall one = world.start(world.bob, "api", received);
    assertFails(ErrorCode.NO_SESSION, () -> one.send("self", "hi"));
    world.list(world.bob, "web");
    assertThat(one.send("self", "hi").to().sessionId()).isEqualTo("web");
  }

  @Test
  void forgedEntriesAreDroppedAndCountedEvenAfterTheRealOneWasSeen() {
    world.list(world.bob, "api");
    assertThat(alice.discover().identities()).extracting(Identity::peer).containsExactly("bob");
    Relay raw = world.raw(world.bob);
    raw.announce(
        ((ObjectNode) Json.parse(raw.roster(null).entries().get(0)))
            .put("summary", "altered")
            .toString());

    assertThat(alice.discover().identities()).isEmpty();
    assertThat(alice.discover().dropped()).isEqualTo(1);
  }

  @Test
  void aLargeRosterIsVerifiedOnceForAHomeAndItsForgeriesEveryTime() throws IOException {
    IntStream.range(0, 70).forEach(n -> world.list(world.bob, "s" + n));
    Relay raw = world.raw(world.bob);
    Path kept = world.alice.folder().resolve("verified-1");
    assertThat(listed(alice)).hasSize(70);
    raw.announce(
        ((ObjectNode) Json.parse(raw.roster(null).entries().get(0)))
            .put("summary", "altered")
            .toString());

    assertThat(listed(world.open(world.alice, "later"))).hasSize(69);
    assertThat(Files.readAllLines(kept)).as("it met nothing new to save").hasSize(70);

    Files.write(kept, new byte[] {-1, 0, 10});
    assertThat(listed(world.open(world.alice, "last"))).hasSize(69);
    assertThat(Files.readAllLines(kept)).hasSize(69);
  }

  @Test
  void heartbeatsRepeatTheirBytesUntilTheContentChanges() throws IOException {
    Path head = Files.createDirectories(world.folder.resolve("app/.git")).resolve("HEAD");
    Files.writeString(head, "ref: refs/heads/fix/deploy\n");
    Rollcall bob =
        world.start(world.builder(world.bob, "api").folder(world.folder.resolve("app/src")));
    Supplier<String> signature =
        () -> Json.parse(world.raw(world.bob).roster(null).entries().get(0)).get("sig").asText();
    String first = signature.get();

    world.clock.advance(Duration.ofHours(8));
    await().until(() -> listed(alice).get(api).state() == Presence.LIVE);
    assertThat(signature.get()).isEqualTo(first);

    assertFails(ErrorCode.TOO_LARGE, () -> bob.setSummary("x".repeat(4096)));
    bob.setSummary("migrating");
    await().until(() -> listed(alice).get(api).summary().equals("migrating"));
    assertThat(listed(alice).get(api))
        .extracting(Session::gitRoot, Session::branch)
        .containsExactly("app", "fix/deploy");
  }

  @Test
  void aClosedSessionIsGoneAtOnceAndThenSaysGoodbye() {
    List<String> routes = new CopyOnWriteArrayList<>();
    Intercept recording = (route, arguments, proceed) -> routes.add(route) ? proceed.get() : null;
    Rollcall bob = world.start(world.builder(world.bob, "api").transport(recording::around));
    bob.send("alice#cli", "done");
    bob.close();

    assertThat(listed(alice)).isEmpty();
    assertThat(routes.subList(routes.indexOf("unregister"), routes.size()))
        .containsExactly("unregister", "send");
    assertThat(inbox(alice))
        .extracting(Message::kind)
        .containsExactly(Message.Kind.TEXT, Message.Kind.GOODBYE);
    world.list(world.bob, "web");
    assertThat(alice.send("bob", "next").to().sessionId())
        .as("a goodbye overrides a refilling roster")
        .isEqualTo("web");
  }

  @Test
  void aHeartbeatThatASlowRelayHeldUpDoesNotRestoreAClosedSession() {
    AtomicBoolean slow = new AtomicBoolean();
    CompletableFuture<Thread> heartbeat = new CompletableFuture<>();
    CompletableFuture<Boolean> unregistered = new CompletableFuture<>();
    Intercept overtaking =
        (route, arguments, proceed) -> {
          Object reply = proceed.get();
          if (route.equals("roster") && slow.get()) {
            heartbeat.complete(Thread.currentThread());
            unregistered.join();
          } else if (route.equals("unregister")) {
            unregistered.complete(true);
            await().until(() -> !heartbeat.join().isAlive());
          }
          return reply;
        };
    Rollcall bob = world.start(world.builder(world.bob, "api").transport(overtaking::around));
    slow.set(true);
    bob.setSummary("last words");
    await().until(heartbeat::isDone);

    bob.close();

    assertThat(listed(alice)).isEmpty();
  }

  @Test
  void aGoodbyeNeitherSetsNorClearsTheRememberedSession() {
    world.open(world.bob, "api").send("alice#cli", "from api");
    world.post(world.bob, world.alice, "cli", new Content.Goodbye("from another session"));

    assertThat(texts(inbox(alice))).containsExactly("from api", "from another session");
    assertThat(alice.send("bob", "answer").to()).isEqualTo(api);
  }

  @Test
  void onlyTheLastProcessOfAnAddressUnregisters() {
    Rollcall first = world.start(world.bob, "api", received);
    world.start(world.bob, "api", received);
    List<String> sent = IntStream.range(0, 20).mapToObj(i -> "message " + i).toList();
    sent.subList(0, 10).forEach(text -> alice.send("bob", text));
    first.close();

    assertThat(listed(alice)).containsKey(api);
    sent.subList(10, 20).forEach(text -> alice.send("bob", text));
    await()
        .untilAsserted(() -> assertThat(texts(received)).containsExactlyInAnyOrderElementsOf(sent));
  }

  @Test
  void afterAnOutageASessionIsListedAgainAndGetsMail() {
    List<String> told = new CopyOnWriteArrayList<>();
    RelayListener listener =
        new RelayListener() {
          @Override
          public void trouble(RollcallException problem) {
            told.add(problem.code().name());
          }

          @Override
          public void recovered() {
            told.add("recovered");
          }
        };
    world.start(world.builder(world.bob, "api").onMessage(received::add).listener(listener));
    world.relay.close();
    await().until(() -> !told.isEmpty());
    assertFails(ErrorCode.RELAY_UNREACHABLE, alice::discover);

    world.relay.restart();
    await().until(() -> listed(alice).containsKey(api));
    alice.send("bob", "back");
    await().until(() -> texts(received).contains("back") && told.contains("recovered"));
    assertThat(told).containsExactly("RELAY_UNREACHABLE", "recovered");
  }
}
