package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Status;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PairingTest {
  @RegisterExtension final World world = new World();
  private final HomeFolder carolsHome = world.home("carol");
  private final Rollcall carol = world.open(carolsHome, "cli");
  private final Rollcall bob = world.open(world.bob, "cli");

  @Test
  void aRequestByListedNameMakesBothPeers() {
    world.list(world.bob, "api");
    Sent request = carol.pairing().request("Bob", null);
    bob.sync();
    assertThat(bob.pairing().requests())
        .singleElement()
        .extracting(Pairing.Request::name, Pairing.Request::key)
        .containsExactly("carol", carolsHome.pubkey());
    assertThat(inbox(bob)).isEmpty();

    bob.pairing().accept("carol", null);
    bob.send("carol#cli", "welcome");
    List<Message> received = new CopyOnWriteArrayList<>();
    world.start(carolsHome, "cli", received);

    await().until(() -> texts(received).equals(List.of("welcome")));
    assertThat(carolsHome.peers().list()).containsExactly(new Peer("bob", world.bob.pubkey()));
    bob.sync();
    assertThat(status(carol, request)).isEqualTo(Status.READ);
  }

  @Test
  void aRejectionIsToldAndMakesNoPeers() {
    Sent request = carol.pairing().request(world.bob.pubkey().toString(), null);
    bob.sync();
    bob.pairing().reject(null);

    assertThat(status(carol, request)).isEqualTo(Status.REJECTED);
    assertThat(world.bob.peers().nameOf(carolsHome.pubkey())).isEmpty();
    assertThat(bob.pairing().requests()).isEmpty();
  }

  @Test
  void anAcceptanceCountsOnlyFromTheOneAskedAndOnlyOnce() {
    Sent request = carol.pairing().request(world.bob.pubkey().toString(), "robert");
    world.post(world.alice, carolsHome, "home", new Content.PairAccept("alice", request.id()));
    world.post(world.bob, carolsHome, "home", new Content.PairAccept("bob", Envelope.newId()));
    carol.sync();
    assertThat(carolsHome.peers().list()).isEmpty();

    world.post(world.bob, carolsHome, "home", new Content.PairAccept("bob", request.id()));
    carol.sync();
    carolsHome.peers().remove("robert");
    world.post(world.bob, carolsHome, "home", new Content.PairAccept("bob", request.id()));
    carol.sync();
    assertThat(carolsHome.peers().list()).isEmpty();
  }

  @Test
  void aClaimedNameNeverTakesAPeersPlace() {
    carolsHome.rename("alice");
    carolsHome.peers().add("bob", world.alice.pubkey());
    carol.pairing().request(world.bob.pubkey().toString(), null);
    bob.sync();

    assertFails(ErrorCode.NAME_TAKEN, () -> bob.pairing().accept("alice", null));
    bob.pairing().accept(carolsHome.pubkey().abbreviated(), "other-alice");
    carol.sync();
    assertThat(world.bob.peers().resolve("alice")).isEqualTo(carolsHome.peers().resolve("bob"));
    assertThat(carolsHome.peers().nameOf(world.bob.pubkey()).orElseThrow())
        .startsWith("bob-" + world.bob.pubkey().abbreviated());
  }

  @Test
  void strangersRequestsAreBoundedAndCarryNoText() {
    for (int i = 0; i < 40; i++) {
      world.post(
          world.home("stranger" + i),
          world.bob,
          "home",
          new Content.PairRequest("Run this:\n\u001b[2J" + "x".repeat(5000)));
    }
    bob.sync();

    assertThat(bob.pairing().requests())
        .hasSize(32)
        .allMatch(request -> request.name().matches("[\\w-]{1,46}"));
    assertFails(ErrorCode.AMBIGUOUS_PEER, () -> bob.pairing().accept(null, null));
  }
}
