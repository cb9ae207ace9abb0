package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Alice on several machines, and Bob, who does nothing about it. */
class DevicesTest {
  @RegisterExtension final World world = new World();
  private final Rollcall laptop = world.open(world.alice, "cli");
  private final Rollcall bob = world.open(world.bob, "cli");

  private final AtomicInteger reads = new AtomicInteger();
  private final Intercept counting =
      (route, arguments, proceed) -> {
        reads.addAndGet(
            route.equals("call") && arguments[0].toString().equals("/logs/read") ? 1 : 0);
        return proceed.get();
      };

  @Test
  void aNewDeviceHasThePeersAndIsTakenForItsOwner() {
    Rollcall desk = add(laptop, "desk");
    Sent sent = desk.send("bob#cli", "from the desk");
    Message got = inbox(bob).get(0);
    assertThat(got.peer()).isEqualTo("alice");
    assertThat(status(desk, sent)).isEqualTo(Status.READ);

    assertThat(bob.send("alice", "back").to()).isEqualTo(desk.address());
    assertThat(texts(inbox(desk))).containsExactly("back");
    assertThat(bob.history("alice", "", 9)).hasSize(2);
    assertThat(desk.home().identity()).isEqualTo(world.alice.pubkey());
    assertThat(texts(inbox(laptop))).singleElement().asString().contains("\"desk\" was added");
    assertThat(inbox(laptop)).isEmpty();
  }

  @Test
  void aSessionIdMeansWhoListsItThenWhoWroteThenTheOldest() {
    Rollcall desk = add(laptop, "desk");
    assertThat(bob.send("alice#cli", "nobody wrote").to()).isEqualTo(laptop.address());
    assertThat(desk.send("self#api", "own").to().pubkey()).isEqualTo(desk.address().pubkey());

    Sent first = laptop.send("bob#cli", "first");
    desk.send("bob#cli", "second");
    inbox(bob);
    assertThat(bob.send("alice#cli", "last writer").to()).isEqualTo(desk.address());
    assertThat(
            bob.send(new Draft(Recipient.parse("alice#cli"), "reply", null, first.id(), null)).to())
        .isEqualTo(laptop.address());

    world.list(world.alice, "cli");
    assertThat(bob.send("alice#cli", "listed").to()).isEqualTo(laptop.address());
    assertThat(desk.send("self", "the other cli").to()).isEqualTo(laptop.address());
    world.list((HomeFolder) desk.home(), "api");
    assertFails(
        ErrorCode.AMBIGUOUS_SESSION, () -> world.open(world.bob, "other").send("alice", "which?"));
    assertThat(bob.discover().identities())
        .singleElement()
        .satisfies(alice -> assertThat(alice.sessions()).hasSize(2));
  }

  @Test
  void mailOnItsWayToARevokedDeviceEndsAndCanBeSentAgain() {
    Rollcall desk = add(laptop, "desk");
    world.list(world.alice, "cli");
    Sent lost = bob.send("alice", "unread");
    desk.devices().revoke(world.alice.pubkey().toString(), List.of());
    world.list((HomeFolder) desk.home(), "cli");

    world.clock.advance(Duration.ofSeconds(15));
    assertThat(status(bob, lost)).isEqualTo(Status.REJECTED);
    assertThat(texts(inbox(bob))).singleElement().asString().contains("revoked");
    assertThat(bob.resend(lost.id(), null).to()).isEqualTo(desk.address());
    assertThat(texts(inbox(desk))).containsExactly("unread");
  }

  @Test
  void nothingThatARevokedDeviceSignsIsTakenWhoeverPostsIt() {
    Rollcall desk = add(laptop, "desk");
    Sent sent = bob.send("alice#cli", "secret");
    desk.send("bob#cli", "before");
    desk.devices().revoke(world.alice.pubkey().toString(), List.of());

    // Neither names an identity, and Bob has not read the log since.
    postAsBob(world.envelope(world.alice, world.bob, "cli", new Content.Note("after", null, null)));
    postAsBob(
        world.envelope(
            world.alice,
            world.bob,
            "home",
            new Content.Receipt(List.of(sent.id()), Status.READ, null)));
    assertThat(texts(inbox(bob))).containsExactly("before");
    assertThat(bob.status(sent.id()).status()).isNotEqualTo(Status.READ);
  }

  @Test
  void aStrangerCannotSignForAnIdentity() {
    add(laptop, "desk");
    HomeFolder eve = world.home("eve");
    Address to = bob.address();
    Envelope forged =
        Envelope.blank(
                new Address(world.alice.pubkey(), Address.PERSON), to, world.clock.millis(), 60_000)
            .holding(new Content.Note("forged", null, null).toJson(), eve.pubkey(), to.pubkey());
    world.post(to, forged.sign(eve.key()));
    assertThat(inbox(bob)).isEmpty();
  }

  @Test
  void mailWaitsWhileTheRelayLacksItsSendersLog() {
    Rollcall desk = add(laptop, "desk");
    desk.send("bob#cli", "early");
    laptop.sync();
    String payload = world.queued(world.bob, "cli").get(0);
    world.relay.restart();
    world.relay.post(world.bob, bob.address(), payload);
    assertThat(inbox(bob)).isEmpty();
    assertThat(world.queued(world.bob, "cli")).isEmpty();

    laptop.sync();
    assertThat(texts(inbox(bob))).containsExactly("early");
  }

  @Test
  void aRevocationOutlivesARelayThatForgets() {
    Rollcall desk = add(laptop, "desk");
    laptop.devices().revoke("desk", List.of());
    bob.send("alice#cli", "Bob reads the log");
    world.relay.restart();

    Envelope late =
        world.envelope(
            (HomeFolder) desk.home(), world.bob, "cli", new Content.Note("thief", null, null));
    world.relay.post(world.bob, late.to(), late.sign(((HomeFolder) desk.home()).key()));
    assertThat(inbox(bob)).isEmpty();
    assertFails(ErrorCode.DEVICE_REVOKED, () -> desk.devices().list());
  }

  @Test
  void pairingReachesEveryDeviceAndNamesIdentities() {
    Rollcall desk = add(laptop, "desk");
    Rollcall carol = add(world.open(world.home("carol"), "cli"), "phone");
    carol.pairing().request(world.alice.pubkey().toString(), "alice");
    laptop.sync();
    desk.sync();
    assertThat(laptop.pairing().requests())
        .extracting(Pairing.Request::key)
        .containsExactly(carol.home().identity());

    desk.pairing().accept(null, null);
    desk.close();
    carol.sync();
    assertThat(carol.home().peers().list())
        .containsExactly(new Peer("alice", world.alice.pubkey()));
    assertThat(carol.pairing().awaitsAnswer()).isFalse();
    carol.send("alice#cli", "hello");
    assertThat(inbox(laptop))
        .filteredOn(mail -> mail.kind() == Message.Kind.TEXT)
        .extracting(Message::peer)
        .containsExactly("carol");
  }

  @Test
  void changesOfPeersMergeAndAnOldDeviceUndoesNone() {
    Rollcall desk = add(laptop, "desk");
    Pubkey carol = world.home("carol").pubkey();
    Pubkey dave = world.home("dave").pubkey();
    desk.home().peers().remove("bob");
    desk.home().peers().add("friend", carol);
    world.alice.peers().add("friend", dave);
    desk.devices().sync();
    world.relay.restart();
    Stream.of(laptop, desk, laptop).forEach(device -> device.devices().sync());

    for (Rollcall device : List.of(laptop, desk)) {
      assertThat(device.home().peers().list())
          .extracting(Peer::key)
          .containsExactlyInAnyOrder(carol, dave);
    }
    Sent sent = bob.send("alice#cli", "still there?");
    inbox(laptop);
    assertThat(status(bob, sent)).isEqualTo(Status.REJECTED);
  }

  @Test
  void aRevocationTakesThoseAddedButNotThoseKeptAndListsWhatTheyLeft() {
    Rollcall desk = add(laptop, "desk");
    add(desk, "kept");
    Rollcall rogue = add(desk, "rogue");
    rogue.home().peers().add("eve", world.home("eve").pubkey());
    Line unused = rogue.devices().invite().invite();

    Devices.Revocation done = laptop.devices().revoke("DESK", List.of("kept"));
    assertThat(done.fallen()).extracting(Devices.Device::name).containsExactly("desk", "rogue");
    assertThat(done.added()).containsExactly("peer eve");
    assertThat(done.problems()).isEmpty();
    assertUnusable(ErrorCode.INVITE_USED, unused);
    assertFails(ErrorCode.UNKNOWN_DEVICE, () -> laptop.devices().revoke("phone", List.of()));
    assertFails(
        ErrorCode.NOT_ALLOWED,
        () -> laptop.devices().revoke(world.alice.pubkey().toString(), List.of()));
  }

  @Test
  void aUsedOrExpiredLineChangesNothingAndNeitherDoesAHomeInUse() {
    Line used = laptop.devices().invite().invite();
    assertFails(ErrorCode.NOT_ALLOWED, () -> bob.devices().link(used, "bobs"));
    assertFails(ErrorCode.NOT_ALLOWED, () -> laptop.devices().link(used, "again"));
    link(used, "desk");
    assertUnusable(ErrorCode.INVITE_USED, used);

    Line expired = laptop.devices().invite().invite();
    world.clock.advance(Duration.ofMinutes(15).plusMillis(1));
    assertUnusable(ErrorCode.INVITE_EXPIRED, expired);
    assertThat(laptop.devices().list()).hasSize(2);
  }

  @Test
  void linkingGoesOnAfterACrashBehindTheRelaysBack() {
    Line line = laptop.devices().invite().invite();
    HomeFolder home = world.home("desk");
    try (Store lost = Store.inMemory()) {
      new OwnDevices(
              new Identities(lost, home.key()), lost, new Self(home, "cli", world.clock, true))
          .accept(world.raw(home), line, "desk");
    }
    link(line, "desk");
    Rollcall desk = link(line, "desk");
    assertThat(desk.home().peers().list()).extracting(Peer::name).containsExactly("bob");
    assertThat(desk.devices().list()).hasSize(2);
  }

  @Test
  void aRecoveryLineWhoseReplyWasLostComesWithTheNextTryAndThenLeavesTheHome() throws IOException {
    Intercept losing =
        (route, arguments, proceed) -> {
          Object reply = proceed.get();
          if (route.equals("call")
              && ((Relay.Call) arguments[0]).body() instanceof JsonNode body
              && body.at("/entries/0/purpose").asText().equals("recovery")) {
            throw ErrorCode.RELAY_UNREACHABLE.because("The reply was lost.");
          }
          return reply;
        };
    Rollcall unlucky =
        world.closeLater(world.builder(world.alice, "cli").transport(losing::around).open());
    assertFails(ErrorCode.RELAY_UNREACHABLE, () -> unlucky.devices().invite());
    Line first = laptop.devices().invite().recovery();
    assertFails(ErrorCode.RELAY_UNREACHABLE, () -> unlucky.devices().recovery(first));
    Line second = laptop.devices().recovery(first);

    assertFails(ErrorCode.NOT_ALLOWED, () -> laptop.devices().recovery(null));
    try (Stream<Path> files = Files.list(world.alice.folder())) {
      assertThat(files).noneMatch(file -> file.getFileName().toString().contains("recovery"));
    }
    assertUnusable(ErrorCode.INVITE_USED, first);
    assertThat(link(second, "fresh").home().identity()).isEqualTo(world.alice.pubkey());
  }

  @Test
  void theRecoveryLineOutranksAThiefAndBringsItsSuccessor() {
    Line recovery = laptop.devices().invite().recovery();
    assertThat(laptop.devices().invite().recovery()).isNull();
    Rollcall thief = add(laptop, "thief");
    thief.devices().revoke(world.alice.pubkey().toString(), List.of());
    assertFails(ErrorCode.NOT_ALLOWED, () -> thief.devices().recovery(null));

    Rollcall fresh = world.open(world.home("fresh"), "cli");
    Line next = fresh.devices().link(recovery, "fresh").recovery();
    assertFails(ErrorCode.NOT_ALLOWED, () -> thief.devices().revoke("fresh", List.of()));
    assertThat(fresh.devices().revoke("thief", List.of()).fallen()).hasSize(1);
    fresh.send("bob#cli", "me again");
    assertThat(inbox(bob)).extracting(Message::peer).containsExactly("alice");
    assertUnusable(ErrorCode.INVITE_USED, recovery);

    Line third = fresh.devices().recovery(next);
    assertUnusable(ErrorCode.INVITE_USED, next);
    assertThat(link(third, "last").home().peers().list()).hasSize(1);
  }

  @Test
  void relaysComeAlongAndARevocationDoesNotWaitForTheFirst() {
    TestRelay second = world.newRelay();
    Rollcall both = world.closeLater(world.builder(world.alice, "cli").relay(second.url()).open());
    Home desk = add(both, "desk").home();
    assertThat(desk.relays())
        .extracting(way -> way.url().toString())
        .containsExactly(world.relay.url(), second.url());

    Rollcall bobThere =
        world.closeLater(
            new SessionBuilder().home(world.bob).clock(world.clock).relay(second.url()).open());
    Rollcall deskAtBoth =
        world.closeLater(new SessionBuilder().home(desk).clock(world.clock).open());
    deskAtBoth.send("bob#cli", "over the second");
    deskAtBoth.close();
    assertThat(inbox(bobThere)).extracting(Message::peer).containsExactly("alice");

    world.relay.close();
    Devices.Revocation done = both.devices().revoke("desk", List.of());
    assertThat(done.problems()).containsOnlyKeys(world.relay.url());
    assertFails(ErrorCode.DEVICE_REVOKED, () -> bobThere.send(desk.pubkey() + "#cli", "no"));
  }

  @Test
  void anAgentIsJoinedFromAnotherDeviceWithItsWaitingMail() {
    Projects.of(laptop).create("shop");
    Projects.of(laptop).named("shop").invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Projects.of(laptop).join("shop", Joining.as("reviewer")).leave();
    Projects.of(bob).join("shop", Joining.as("builder"));
    world.alice.peers().remove("bob");
    world.bob.peers().remove("alice");
    Sent old = bob.send("shop/reviewer", "from before the devices");
    Rollcall desk = add(laptop, "desk");
    Sent waiting = bob.send("shop/reviewer", "waiting");
    desk.devices().revoke(world.alice.pubkey().toString(), List.of());

    Projects.of(desk).join("shop", Joining.as("reviewer")).collect();
    assertThat(texts(inbox(desk))).containsExactly("waiting");
    assertThat(status(bob, waiting)).isEqualTo(Status.READ);
    assertThat(texts(inbox(desk))).as("sealed afresh").containsExactly("from before the devices");
    assertThat(status(bob, old)).isEqualTo(Status.READ);

    desk.send("shop/builder", "done");
    Projects.of(bob).agent().collect();
    assertThat(inbox(bob)).extracting(Message::peer).containsExactly("shop/reviewer");
  }

  @Test
  void aMemberWritesFromASecondDeviceAndIsAnsweredThere() {
    Projects.of(laptop).create("shop");
    Projects.of(laptop).named("shop").invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Projects.of(bob).join("shop", Joining.as("builder")).collect();
    Rollcall desk = add(laptop, "desk");
    desk.send("shop/builder", "status?");

    Message asked = inbox(bob).get(0);
    assertThat(asked.peer()).isEqualTo("shop/@alice");
    bob.send(asked.sender().toString(), "green");
    assertThat(texts(inbox(desk))).containsExactly("green");
  }

  @Test
  void thePersonsMailIsForAnyDeviceAndASessionsForOne() {
    Rollcall desk = add(laptop, "desk");
    bob.send("alice#person", "for you");
    desk.mailboxes().attach(Address.PERSON);
    assertThat(texts(inbox(desk))).containsExactly("for you");
    assertFails(
        ErrorCode.WRONG_KEY,
        () -> world.raw((HomeFolder) desk.home()).recv(laptop.address(), null, 0));
    assertFails(
        ErrorCode.WRONG_KEY,
        () ->
            world.raw(world.bob).recv(new Address(world.alice.pubkey(), Address.PERSON), null, 0));
  }

  @Test
  void aProjectMadeLaterIsKnownBeforeTheRelayIsBelieved() {
    Rollcall desk = add(laptop, "desk");
    Projects.of(laptop).create("shop");
    laptop.devices().sync();
    // The relay loses it, and has a readable one in its place, with Alice in it.
    world.relay.restart();
    Projects.of(bob).createReadable("shop");
    Projects.of(bob).named("shop").invite("alice", world.alice.pubkey(), Member.Role.MEMBER);
    laptop.devices().sync();

    assertFails(ErrorCode.CHAIN_CHANGED, () -> Projects.of(desk).join("shop", Joining.as("w")));
  }

  @Test
  void mailOfAForkedLogWaitsForAPersonAndHoldsNoOtherUp() {
    laptop.devices().invite();
    Rollcall desk = add(laptop, "desk");
    laptop.sync();
    desk.devices().invite();
    bob.send("alice#cli", "Bob sees the desk's invite");
    world.relay.restart();
    laptop.devices().invite();
    laptop.send("bob#cli", "on the other branch");
    world.open(world.bob, "api").send("self#cli", "unaffected");

    assertThat(texts(inbox(bob)))
        .hasSize(2)
        .contains("unaffected")
        .anyMatch(text -> text.contains("device trust"));
    assertFails(ErrorCode.CHAIN_CHANGED, () -> bob.send("alice#cli", "no"));
    bob.devices().trust("alice");
    assertThat(texts(inbox(bob))).containsExactly("on the other branch");
    assertThat(desk.devices().trust("self")).hasSize(2);
  }

  @Test
  void aRunningSessionReadsALogOnlyWhenItMayHaveGrown() {

    Rollcall desk = add(laptop, "desk");
    Queue<Message> received = new ConcurrentLinkedQueue<>();
    world.start(
        world.builder(world.bob, "api").transport(counting::around).onMessage(received::add));
    reads.set(0);
    for (int sent = 1; sent <= 4; sent++) {
      laptop.send("bob#api", "again");
      int expected = sent;
      World.await().until(() -> received.size() == expected);
    }
    assertThat(reads).hasValue(1);

    desk.devices().revoke(world.alice.pubkey().toString(), List.of());
    postAsBob(world.envelope(world.alice, world.bob, "api", new Content.Note("thief", null, null)));
    desk.send("bob#api", "last");
    World.await().until(() -> texts(received).contains("last"));
    assertThat(texts(received)).doesNotContain("thief");
  }

  @Test
  void aLaterCommandAsksForAMissingLogOnlyOnceOneMayHaveBegun() {

    Runnable command =
        () -> {
          try (Rollcall visit =
              world.builder(world.bob, "cli").transport(counting::around).open()) {
            visit.send("alice#cli", "hello");
          }
        };
    command.run();
    command.run();
    assertThat(reads).hasValue(1);

    Rollcall desk = add(laptop, "desk");
    desk.devices().revoke(world.alice.pubkey().toString(), List.of());
    command.run();
    assertThat(texts(inbox(desk))).containsOnlyOnce("hello");
  }

  @Test
  void theSessionThatFindsANewDeviceIsToldToo() {
    add(laptop, "desk");
    assertThat(texts(inbox(world.open(world.alice, "agent"))))
        .hasSize(1)
        .isEqualTo(texts(inbox(laptop)));
    assertThat(inbox(world.open(world.alice, "later"))).isEmpty();
  }

  private Rollcall add(Rollcall inviter, String name) {
    return link(inviter.devices().invite().invite(), name);
  }

  private Rollcall link(Line line, String name) {
    Rollcall device = world.open((HomeFolder) Home.at(world.folder.resolve(name)), "cli");
    assertThat(device.devices().link(line, name).problems()).isEmpty();
    return device;
  }

  private void assertUnusable(ErrorCode code, Line line) {
    HomeFolder home = world.home("late");
    assertFails(code, () -> world.open(home, "cli").devices().link(line, "late"));
    assertThat(home.identity()).isEqualTo(home.pubkey());
    assertThat(home.name()).isEqualTo("late");
    assertThat(home.relays()).extracting(Invite::url).containsExactly(RelayUrl.LOCAL);
  }

  private void postAsBob(Envelope alices) {
    world.relay.post(world.bob, alices.to(), alices.sign(world.alice.key()));
  }
}
