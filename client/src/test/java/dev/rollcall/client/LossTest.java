package dev.rollcall.client;

import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whatever is lost or changes behind a session's back, those whom it concerns hear the truth. */
class LossTest {
  @RegisterExtension final World world = new World();
  private final Rollcall alice = world.open(world.alice, "cli");
  private final Rollcall bob = world.open(world.bob, "api");

  @Test
  void evictionIsToldToItsCauseAndOnceToTheReader() {
    world.relay.restart(settings -> settings.queueCap(2));
    assertThat(Stream.of("one", "two", "three").map(text -> alice.send("bob#api", text).evicted()))
        .containsExactly(0L, 0L, 1L);

    assertThat(texts(inbox(bob)))
        .hasSize(3)
        .contains("two", "three")
        .anyMatch(text -> text.contains("evicted at least 1 message"));
    assertThat(inbox(bob)).isEmpty();
  }

  @Test
  void aSenderLearnsWhetherTheRelayHasADatabase() {
    assertThat(alice.send("bob#api", "one").inMemory()).isTrue();
    world.relay.restart(settings -> settings.database(world.folder.resolve("relay.db")));
    assertThat(alice.send("bob#api", "two").inMemory()).isFalse();
  }

  @Test
  void mailWhoseReceiptWentAstrayIsNotCalledUnreadAndEndsAsRead() {
    Sent sent = alice.send("bob#api", "hello");
    inbox(bob);
    Relay raw = world.raw(world.alice);
    Address receipts = Address.receiptsOf(world.alice.pubkey(), world.alice.files().fingerprint());
    Relay.Batch taken = raw.recv(receipts, null, 0);
    assertThat(taken.payloads()).isNotEmpty();
    raw.recv(receipts, taken.cursor(), 0);
    world.clock.advance(Duration.ofDays(2));

    assertThat(status(alice, sent)).isEqualTo(Status.EXPIRED);
    assertThat(texts(alice.peek())).singleElement().asString().doesNotContain("unread");
    assertThat(inbox(bob)).isEmpty();
    assertThat(status(alice, sent)).isEqualTo(Status.READ);
    assertThat(alice.peek()).isEmpty();
  }

  @Test
  void askingOnceMoreDeliversNothingThatExpired() {
    Sent sent = alice.send("bob#api", "hello");
    world.clock.advance(Duration.ofDays(2));
    alice.sync();

    assertThat(inbox(bob)).isEmpty();
    assertThat(status(alice, sent)).isEqualTo(Status.EXPIRED);
    assertThat(inbox(alice)).hasSize(1);
  }

  @Test
  void manyExpiriesToOneAddressGiveOneNotice() {
    for (int i = 0; i < 12; i++) {
      alice.send("bob#api", "message " + i);
    }
    alice.send("bob#web", "another");
    world.clock.advance(Duration.ofDays(2));

    assertThat(texts(inbox(alice)))
        .hasSize(2)
        .anyMatch(text -> text.contains("bob#api") && text.contains("12 so far"))
        .anyMatch(text -> text.contains("bob#web") && text.contains("another"));
  }

  @Test
  void aRemovedPeersUnreadMailIsRejected() {
    Sent sent = alice.send("bob#api", "hello");
    bob.send("self#api", "my own");
    bob.fetch();

    assertThat(bob.mailboxes().rejectUnreadFrom(world.bob.peers().remove("alice"))).isEqualTo(1);
    assertThat(texts(inbox(bob))).containsExactly("my own");
    assertThat(status(alice, sent)).isEqualTo(Status.REJECTED);
  }

  @Test
  void aRunningSessionFollowsItsHomeToAnotherRelay() {
    RelayUrl first = RelayUrl.parse(world.relay.url());
    TestRelay second = world.newRelay();
    world.bob.addRelay(Invite.to(first));
    List<Message> received = new CopyOnWriteArrayList<>();
    Rollcall running =
        world.start(
            new SessionBuilder()
                .home(world.bob)
                .session("web")
                .clock(world.clock)
                .onMessage(received::add));
    Rollcall there =
        world.closeLater(
            new SessionBuilder().home(world.alice).clock(world.clock).relay(second.url()).open());

    world.bob.addRelay(Invite.to(RelayUrl.parse(second.url())));
    world.bob.removeRelay(first);

    await().until(() -> World.listed(there).containsKey(running.address()));
    Sent sent = there.send("bob", "over here");
    await().until(() -> status(there, sent) == Status.READ);
    assertThat(texts(received)).containsExactly("over here");
    await().until(() -> World.listed(alice).isEmpty());
  }
}
