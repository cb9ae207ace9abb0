package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.LaterRelease;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeliveryTest {
  @RegisterExtension final World world = new World();
  private final Rollcall alice = world.open(world.alice, "cli");
  private final Rollcall bob = world.open(world.bob, "api");

  @Test
  void receiptsFollowAMessageToRead() {
    Sent sent = alice.send("bob#api", "hello");
    assertThat(status(alice, sent)).isEqualTo(sent.status()).isEqualTo(Status.BUS_ACCEPTED);

    bob.fetch();
    try (Handover unconfirmed = bob.take(10, 1000)) {
      assertThat(unconfirmed.messages()).hasSize(1);
      assertThat(inbox(world.open(world.bob, "api")))
          .as("reserved mail goes to no second reader")
          .isEmpty();
    }
    assertThat(status(alice, sent)).isEqualTo(Status.DELIVERED);

    assertThat(texts(inbox(bob))).containsExactly("hello");
    assertThat(status(alice, sent)).isEqualTo(Status.READ);
    assertThat(inbox(alice)).isEmpty();
    assertThat(world.queued(world.bob, "home")).as("receipts are not receipted").isEmpty();
  }

  @Test
  void receiptsAreMerged() {
    IntStream.range(0, 50).forEach(i -> alice.send("bob#api", "same"));

    assertThat(inbox(bob)).hasSize(50);
    assertThat(
            world.queued(
                world.alice,
                Address.receiptsOf(world.alice.pubkey(), world.alice.files().fingerprint())
                    .sessionId()))
        .hasSize(2);
  }

  @Test
  void aReceiptCountsOnlyFromTheRecipient() {
    Sent sent = alice.send("bob#api", "hello");
    world.post(
        world.home("mallory"),
        world.alice,
        "home",
        new Content.Receipt(List.of(sent.id()), Status.READ, null));

    assertThat(status(alice, sent)).isEqualTo(Status.BUS_ACCEPTED);
  }

  @Test
  void badItemsAreSkippedAloneAndAThrowingHandlerLosesNothing() {
    Envelope good =
        world.envelope(world.alice, world.bob, "api", new Content.Note("good", null, null));
    Envelope other =
        world.envelope(world.alice, world.bob, "api", new Content.Note("bad", null, null));
    Envelope damaged =
        new Envelope(
            other.id(), other.from(), other.to(), other.ts(), other.expires(), good.sealed());
    Envelope expired =
        new Envelope(
            other.id(),
            other.from(),
            other.to(),
            other.ts() - 9000,
            other.ts() - 1,
            other.sealed());
    String misdirected =
        world
            .envelope(world.alice, world.bob, "web", new Content.Note("bad", null, null))
            .sign(world.alice.key());
    String altered = other.sign(world.alice.key()).replace("#raw", "#war");
    List.of(
            "7",
            "{}",
            "{\"a\":1,\"a\":2}",
            altered,
            other.sign(world.bob.key()),
            damaged.sign(world.alice.key()),
            expired.sign(world.alice.key()),
            misdirected,
            LaterRelease.message(world.alice.key(), good.to(), world.clock.millis()))
        .forEach(payload -> world.post(good.to(), payload));
    world.post(world.home("mallory"), world.bob, "api", new Content.Note("bad", null, null));
    Sent thrown = alice.send("bob#api", "throw");
    world.post(good.to(), good.sign(world.alice.key()));

    List<String> seen = new CopyOnWriteArrayList<>();
    MessageHandler fussy =
        message -> {
          if (seen.add(message.text()) && message.text().equals("throw")) {
            throw new IOException("as the test asks");
          }
        };
    Rollcall running = world.start(world.builder(world.bob, "api").onMessage(fussy));
    await().until(() -> seen.contains("good") && world.queued(world.bob, "api").isEmpty());
    running.close();

    assertThat(seen).containsExactly("throw", "good");
    assertThat(status(alice, thrown)).isEqualTo(Status.DELIVERED);
    assertThat(texts(inbox(bob))).containsExactly("throw");
  }

  @Test
  void aStrangerIsRejectedWithTheReasonAtALimitedRate() {
    HomeFolder home = world.home("carol");
    home.peers().add("bob", world.bob.pubkey());
    Rollcall carol = world.open(home, "cli");
    IntStream.range(0, 20).forEach(i -> carol.send("bob#api", "spam"));

    assertThat(inbox(bob)).isEmpty();
    assertThat(inbox(carol))
        .hasSize(16)
        .allMatch(
            notice -> notice.kind() == Message.Kind.NOTICE && notice.text().contains("not a peer"));
    assertThat(bob.history(null, "", 100)).isEmpty();
  }

  @Test
  void mailWaitsOutAnOutageOnlyIfItsSessionIsKnown() {
    world.relay.close();
    Sent sent = alice.send("bob#api", "later");
    assertThat(sent)
        .extracting(Sent::status, Sent::presence)
        .containsExactly(Status.PENDING, Presence.UNKNOWN);
    assertFails(ErrorCode.RELAY_UNREACHABLE, () -> alice.send("bob", "to whom?"));

    world.relay.restart();
    try (Rollcall anyCommand = world.builder(world.alice, "other").open()) {
      anyCommand.discover();
    }
    assertThat(texts(inbox(bob))).containsExactly("later");
  }

  @Test
  void whatARestartLostIsSentAgainAtOnce() {
    List.of("one", "two", "three").forEach(text -> alice.send("bob#api", text));
    world.clock.advance(Duration.ofSeconds(1));
    world.relay.restart();
    alice.sync();

    assertThat(texts(inbox(bob))).containsExactly("one", "two", "three");
  }

  @Test
  void aBacklogAboveTheCapRestsWhileItsReaderSleepsAndHealsWhenItWakes() {
    world.relay.restart(settings -> settings.queueCap(4));
    List<String> sent = IntStream.range(0, 10).mapToObj(i -> "message " + i).toList();
    sent.forEach(text -> alice.send("bob#api", text));
    Set<List<String>> mailboxStates = new HashSet<>();
    for (int hour = 0; hour < 6; hour++) {
      world.clock.advance(Duration.ofHours(1));
      alice.sync();
      mailboxStates.add(world.queued(world.bob, "api"));
    }
    assertThat(mailboxStates)
        .singleElement()
        .satisfies(queued -> assertThat(queued).doesNotHaveDuplicates());

    List<String> read = new ArrayList<>();
    for (int round = 0; round < 3; round++) {
      read.addAll(texts(inbox(bob)));
      alice.sync();
    }
    assertThat(read).anyMatch(text -> text.contains("evicted at least 7 messages"));
    assertThat(read)
        .filteredOn(text -> text.startsWith("message"))
        .containsExactlyInAnyOrderElementsOf(sent);
    assertThat(alice.undelivered()).isEmpty();
  }

  @Test
  void aLostReceiptIsHealedByADuplicate() {
    Sent sent = alice.send("bob#api", "hello");
    inbox(bob);
    Relay raw = world.raw(world.alice);
    Address home = Address.receiptsOf(world.alice.pubkey(), world.alice.files().fingerprint());
    raw.recv(home, raw.recv(home, null, 0).cursor(), 0);
    assertThat(status(alice, sent)).isEqualTo(Status.BUS_ACCEPTED);

    world.clock.advance(Duration.ofSeconds(15));
    alice.sync();
    assertThat(inbox(bob)).isEmpty();
    assertThat(status(alice, sent)).isEqualTo(Status.READ);
  }

  @Test
  void expiryGivesOneNoticeAndALateReceiptCorrectsIt() {
    Sent told = alice.send(Draft.of("bob#web", "never read").withTtl(Duration.ofHours(1)));
    Sent late = alice.send(Draft.of("bob#api", "read late").withTtl(Duration.ofHours(1)));
    bob.fetch();
    world.clock.advance(Duration.ofHours(1).plusSeconds(1));
    assertThat(List.of(status(alice, told), status(alice, late))).containsOnly(Status.EXPIRED);

    inbox(bob);
    assertThat(status(alice, late)).isEqualTo(Status.READ);
    assertThat(inbox(alice)).extracting(Message::inReplyTo).containsExactly(told.id());
    assertThat(inbox(alice)).isEmpty();
  }

  @Test
  void anEndedSessionsNoticesAndMailAreNotStranded() {
    Rollcall ended = world.start(world.builder(world.alice, "work"));
    ended.send(Draft.of("bob#web", "unread").withTtl(Duration.ofHours(1)));
    ended.close();
    world.start(world.builder(world.alice, "running"));
    bob.send("alice#work", "too late");
    bob.send("alice#running", "not cli's");
    world.clock.advance(Duration.ofHours(2));

    assertThat(inbox(alice)).extracting(Message::kind).containsExactly(Message.Kind.NOTICE);
    assertThat(alice.mailboxes().attachEnded()).containsExactly("work");
    assertThat(texts(inbox(alice))).containsExactly("too late");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aHomeHandsOverOnlyOneOfAMessageAndItsReplacements(boolean originalFirst) {
    Rollcall web = world.open(world.bob, "web");
    world.list(world.bob, "web");
    Sent original = alice.send("bob#api", "once");
    Sent last = alice.resend(alice.resend(original.id(), null).id(), "web");

    assertThat(inbox(originalFirst ? bob : web)).hasSize(1);
    assertThat(inbox(originalFirst ? web : bob)).isEmpty();
    assertThat(List.of(status(alice, original), status(alice, last))).containsOnly(Status.READ);
    assertFails(ErrorCode.ALREADY_READ, () -> alice.resend(last.id(), null));
  }

  @Test
  void mailThatAnotherProcessStoresReachesTheRunningReader() {
    TestRelay elsewhere = world.newRelay();
    List<Message> received = new CopyOnWriteArrayList<>();
    world.start(world.bob, "api", received);
    world
        .closeLater(Rollcall.builder().home(world.alice).relay(elsewhere.url()).open())
        .send("bob#api", "sideways");
    world
        .closeLater(Rollcall.builder().home(world.bob).session("api").relay(elsewhere.url()).open())
        .fetch();

    await().until(() -> texts(received).equals(List.of("sideways")));
  }

  @Test
  void aHandlerMayReplyAndCloseItsOwnSession() {
    Sent sent = alice.send("bob#api", "last question");
    Rollcall running = world.start(world.builder(world.bob, "api"));
    running.onMessage(
        message -> {
          running.send(message.peer(), "last answer");
          running.close();
        });

    await().until(() -> World.listed(alice).isEmpty() && status(alice, sent) == Status.READ);
    assertThat(texts(inbox(alice))).startsWith("last answer");
  }

  @Test
  void theLargestTextArrivesAndOneByteMoreIsRefused() {
    String largest = "\u0001".repeat(Limits.TEXT_BYTES);
    IntStream.range(0, 3).forEach(i -> alice.send("bob#api", largest));

    assertThat(texts(inbox(bob))).containsExactly(largest, largest, largest);
    assertFails(ErrorCode.TOO_LARGE, () -> alice.send("bob#api", largest + "x"));
  }

  @Test
  void historyFindsWordsInAnyCaseAndOrder() {
    alice.send("bob#api", "Is the Migration merged?");
    inbox(bob);
    world.clock.advance(Duration.ofSeconds(1));
    bob.send("alice", "MERGED: the migration of the ÄRGER table");
    bob.send("alice", "100% lunch");
    inbox(alice);

    assertThat(alice.history("bob", "merged migration", 10))
        .extracting(Mail::outgoing)
        .containsExactly(true, false);
    assertThat(alice.history(null, "ärger", 10)).hasSize(1);
    assertThat(alice.history(null, "", 1)).extracting(Mail::text).containsExactly("100% lunch");
    assertThat(alice.history("self", "", 10)).isEmpty();
  }

  @Test
  void anInMemorySessionLeavesPairingToItsHomesStore() {
    HomeFolder dave = world.home("dave");
    Rollcall carol = world.open(world.home("carol"), "cli");
    carol.pairing().request(world.bob.pubkey().toString(), null);
    carol.pairing().request(dave.pubkey().toString(), null);

    Rollcall guest = world.closeLater(world.builder(world.bob, "x").inMemory().open());
    Rollcall alone = world.closeLater(world.builder(dave, "x").inMemory().open());
    List.of(guest, alone, bob).forEach(Rollcall::fetch);

    assertThat(guest.pairing().requests()).isEmpty();
    assertThat(bob.pairing().requests()).hasSize(1);
    assertThat(alone.pairing().requests()).hasSize(1);
  }

  @Test
  void ofConcurrentSendsToAnAskerOnlyOneIsTheAnswer() {
    world.list(world.bob, "api");
    CompletableFuture<Boolean> lookingUp = new CompletableFuture<>();
    CompletableFuture<Boolean> resume = new CompletableFuture<>();
    Intercept slow =
        (route, arguments, proceed) -> {
          if (route.equals("roster") && lookingUp.complete(true)) {
            resume.join();
          }
          return proceed.get();
        };
    Rollcall asked =
        world.closeLater(world.builder(world.alice, "asked").transport(slow::around).open());
    List<Thread> threads = new ArrayList<>();
    Supplier<CompletableFuture<Sent>> send =
        () ->
            CompletableFuture.supplyAsync(
                () -> asked.send("bob", "text"),
                task -> {
                  threads.add(0, new Thread(task));
                  threads.get(0).start();
                });
    send.get();
    lookingUp.join();
    Content question = new Content.Note("Which?", null, null, true, false, List.of());
    world.post(world.bob, world.alice, "asked", question);
    assertThat(inbox(asked)).hasSize(1);

    List<CompletableFuture<Sent>> together = Stream.generate(send).limit(3).toList();
    World.await()
        .until(() -> threads.stream().noneMatch(t -> t.getState() == Thread.State.RUNNABLE));
    resume.complete(true);

    assertThat(together)
        .extracting(call -> call.join().to().sessionId())
        .containsExactlyInAnyOrder("raw", "api", "api");
  }

  @Test
  void concurrentSendsShareTheirWayAndEachKeepsItsOwnFate() {
    Rollcall web = world.open(world.bob, "web");
    List<Draft> drafts =
        IntStream.range(0, 90)
            .mapToObj(
                i ->
                    Draft.of(List.of("bob#api", "bob#web", "nobody").get(i % 3), "text " + i)
                        .withTtl(Duration.ofDays(i % 9)))
            .toList();
    List<CompletableFuture<Sent>> calls =
        drafts.stream()
            .map(
                draft ->
                    CompletableFuture.supplyAsync(
                        () -> alice.send(draft), task -> new Thread(task).start()))
            .toList();

    List<String> expected = new ArrayList<>();
    for (int i = 0; i < drafts.size(); i++) {
      Sent sent = calls.get(i).exceptionally(refused -> null).join();
      assertThat(sent == null).as("draft %d is refused", i).isEqualTo(i % 3 == 2 || i % 9 == 0);
      if (sent != null) {
        Mail kept = alice.status(sent.id());
        assertThat(sent.peer()).isEqualTo("bob");
        assertThat(kept.expires() - kept.ts()).isEqualTo(drafts.get(i).ttl().toMillis());
        expected.add(sent.id() + " " + drafts.get(i).to() + " text " + i);
      }
    }
    assertThat(Stream.concat(inbox(bob).stream(), inbox(web).stream()))
        .map(got -> got.id() + " bob#" + got.to().sessionId() + " " + got.text())
        .containsExactlyInAnyOrderElementsOf(expected);
    alice.sync();
    assertThat(alice.undelivered()).isEmpty();
  }

  @Test
  void anInMemorySessionLeavesNoMailInItsHome() {
    HomeFolder carol = world.home("carol");
    Rollcall session = world.closeLater(world.builder(carol, "x").inMemory().open());
    session.send("self#x", "note");

    assertThat(texts(inbox(session))).containsExactly("note");
    assertThat(carol.folder().resolve("state.db")).doesNotExist();
  }
}
