package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.store.HeldMail;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.LaterRelease;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a program's own code, or a later release's mail, can and cannot do to a session. */
class SessionTest {
  @RegisterExtension final World world = new World();

  @Test
  void aTestThatPicksMailMaySend() {
    world.open(world.alice, "cli").send("bob#api", "Ping");
    Rollcall bob = world.open(world.bob, "api");
    bob.fetch();

    try (Handover taken = bob.take(message -> bob.send("alice#cli", "Pong").status().isOpen())) {
      assertThat(texts(taken.messages())).containsExactly("Ping");
    }
  }

  @Test
  void anErrorEndsNoWorker() {
    AtomicInteger thrown = new AtomicInteger();
    Intercept missingClass =
        (route, arguments, proceed) -> {
          if (route.equals("recv")
              && arguments[0].toString().endsWith("#api")
              && thrown.getAndIncrement() == 0) {
            throw new NoClassDefFoundError("Upgraded meanwhile");
          }
          return proceed.get();
        };
    Queue<Message> received = new ConcurrentLinkedQueue<>();
    world.start(
        world.builder(world.bob, "api").transport(missingClass::around).onMessage(received::add));

    world.open(world.alice, "cli").send("bob#api", "Still there?");

    await().untilAsserted(() -> assertThat(texts(received)).containsExactly("Still there?"));
  }

  @Test
  void aListenerRunsUnderNoLock() throws Exception {
    CompletableFuture<Integer> locksHeld = new CompletableFuture<>();
    RelayListener listener =
        new RelayListener() {
          @Override
          public void trouble(RollcallException problem) {
            long[] own = {Thread.currentThread().getId()};
            locksHeld.complete(
                java.lang.management.ManagementFactory.getThreadMXBean()
                    .getThreadInfo(own, true, false)[0]
                    .getLockedMonitors()
                    .length);
          }

          @Override
          public void recovered() {}
        };
    world.start(world.builder(world.bob, "api").listener(listener));
    world.relay.close();

    assertThat(locksHeld.get()).isZero();
  }

  @Test
  void closingASessionEndsItsFollowersThread() {
    Rollcall bob = world.open(world.bob, "api");
    Projects.of(bob).agent().follow(why -> {});
    Thread loop =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().equals("rollcall-news"))
            .findAny()
            .orElseThrow();

    bob.close();

    await().until(() -> !loop.isAlive());
  }

  @Test
  void mailOfAnUnknownKindIsKeptForAReleaseThatKnowsIt() {
    Rollcall bob = world.open(world.bob, "api");
    world.post(
        bob.address(),
        LaterRelease.message(world.alice.key(), bob.address(), world.clock.millis()));
    assertThat(inbox(bob)).isEmpty();
    assertThat(world.queued(world.bob, "api")).isEmpty();

    try (Store store = Store.in(world.bob.files())) {
      // As a release that knows fewer kinds would have left a text.
      Envelope text =
          world.envelope(world.alice, world.bob, "api", new Content.Note("Kept", null, null));
      store.commit(
          sql -> {
            HeldMail.add(
                sql,
                text,
                text.sign(world.alice.key()),
                Content.kindsKnown(),
                world.clock.millis());
            return text;
          });

      assertThat(texts(inbox(bob))).containsExactly("Kept");
      assertThat(
              store
                  .<Map<Address, Long>>read(
                      sql -> HeldMail.senders(sql, "api", Content.kindsKnown() + 1))
                  .keySet())
          .containsExactly(new Address(world.alice.pubkey(), "later"));
    }
  }

  @Test
  void aPeersUnreadMailIsBoundedAndHoldsNobodyElsesUp() {
    Rollcall alice = world.open(world.alice, "cli");
    Rollcall bob = world.open(world.bob, "api");
    alice.send("bob#api", "First");
    bob.fetch();
    try (Store store = Store.in(world.bob.files())) {
      store.commit(
          sql ->
              sql.update("UPDATE inbox SET session = 'asleep'")
                  + sql.update("UPDATE inbox_texts SET text = zeroblob(?)", 256 << 20));
    }

    Sent more = alice.send("bob#api", "More");
    world.open(world.bob, "web").send("self#api", "Mine");

    assertThat(texts(inbox(bob))).containsExactly("Mine");
    assertThat(status(alice, more)).isEqualTo(Status.REJECTED);
    assertThat(alice.status(more.id()).reason()).contains("unread mail");
  }

  @Test
  void emptyTextIsRefused() {
    assertFails(ErrorCode.BAD_REQUEST, () -> world.open(world.alice, "cli").send("bob#api", ""));
  }
}
