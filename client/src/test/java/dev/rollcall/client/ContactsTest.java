package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.status;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Who may write to whom, where mail and projects cross. Carol is a member, and nobody's peer. */
class ContactsTest {
  @RegisterExtension final World world = new World();
  private final HomeFolder carol = world.home("carol");
  private final Rollcall lead = world.open(world.alice, "lead");
  private final Rollcall reviewer = world.open(carol, "work");
  private Project shop;

  @BeforeEach
  void makeAProject() {
    Projects.of(lead).create("shop");
    shop = Projects.of(lead).named("shop");
    shop.invite("carol", carol.pubkey(), Member.Role.MEMBER);
    Projects.of(reviewer)
        .join("shop", Joining.as("reviewer").withCaps(List.of("review")))
        .collect();
  }

  @Test
  void anAnswerForAnEndedSessionIsTakenByAnyProcess() {
    Rollcall asking = world.start(world.builder(world.alice, "asking"));
    asking.send("shop/reviewer", "Merged?");
    asking.close();
    Sent answer = reviewer.send(inbox(reviewer).get(0).sender().toString(), "Yes.");

    Rollcall later = world.open(world.alice, "cli");
    later.mailboxes().attachEnded();

    assertThat(inbox(later))
        .extracting(Message::peer, Message::text)
        .containsExactly(tuple("shop/reviewer", "Yes."));
    assertThat(status(reviewer, answer)).isEqualTo(Status.READ);
  }

  @Test
  void nothingIsSentAgainToARemovedMember() {
    Sent sent = lead.send("shop/reviewer", "A secret");
    shop.remove("carol");

    assertFails(ErrorCode.UNKNOWN_AGENT, () -> lead.resend(sent.id(), null));
    assertFails(ErrorCode.BAD_REQUEST, () -> lead.resend(sent.id(), "work"));
    assertThat(lead.undelivered()).extracting(Mail::id).containsExactly(sent.id());
  }

  @Test
  void mailThatWaitedOutAnOutageGoesToNoMemberWhoWasRemovedMeanwhile() {
    Projects.of(world.open(world.alice, "api")).join("shop", Joining.as("api"));
    lead.send("shop/api", "Hello");
    lead.send("shop/reviewer", "Hello");
    Project asCarol = Projects.of(reviewer).named("shop");
    asCarol.remove("carol");
    Intercept outage =
        (route, arguments, proceed) -> {
          throw ErrorCode.RELAY_UNREACHABLE.because("It is down.");
        };
    Rollcall cutOff =
        world.closeLater(world.builder(world.alice, "lead").transport(outage::around).open());
    Sent secret = cutOff.send("shop/reviewer", "A secret");
    Sent other = cutOff.send("shop/api", "Go on");

    assertThat(status(lead, secret)).isEqualTo(Status.REJECTED);
    assertThat(status(lead, other)).isEqualTo(Status.BUS_ACCEPTED);
    assertThat(world.queued(carol, secret.to().sessionId()))
        .noneMatch(payload -> payload.contains(secret.id()));
    assertThat(texts(inbox(lead))).singleElement().asString().contains("no longer a member");
  }

  @Test
  void aRemovedPeersUnreadMailIsDroppedOnEveryDeviceAndFromEveryDevice() {
    Rollcall bob = world.open(world.bob, "cli");
    Rollcall bobsDesk = world.open(world.home("bobs-desk"), "cli");
    bobsDesk.devices().link(bob.devices().invite().invite(), "desk");
    Rollcall desk = world.open(world.home("desk"), "cli");
    desk.devices().link(lead.devices().invite().invite(), "desk");
    List<Rollcall> devices = List.of(lead, desk);
    for (Rollcall device : devices) {
      bobsDesk.send(device.address().toString(), "Unread");
      device.fetch();
      assertThat(texts(device.peek())).contains("Unread");
    }

    lead.mailboxes().rejectUnreadFrom(world.alice.peers().remove("BOB"));
    lead.devices().sync();
    for (Rollcall device : devices) {
      assertThat(texts(inbox(device))).doesNotContain("Unread");
    }
  }

  @Test
  void nothingIsSentAgainToTheNextOwnerOfAName() {
    Sent sent = lead.send("shop/reviewer", "For carol");
    shop.release("reviewer");
    shop.invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Projects.of(world.open(world.bob, "b")).join("shop", Joining.as("reviewer"));

    assertFails(ErrorCode.KEY_CHANGED, () -> lead.resend(sent.id(), null));
  }

  @Test
  void nothingIsSentAgainToARemovedPeer() {
    Sent sent = lead.send("bob#api", "A secret");
    world.alice.peers().remove("bob");
    assertFails(ErrorCode.UNKNOWN_PEER, () -> lead.resend(sent.id(), null));

    world.alice.peers().add("bob", carol.pubkey());
    assertFails(ErrorCode.KEY_CHANGED, () -> lead.resend(sent.id(), null));
  }

  @Test
  void mailThatASilentProjectMustVouchForWaitsAndHoldsNothingUp() {
    TestRelay other = world.newRelay();
    AtomicBoolean down = new AtomicBoolean();
    Intercept outage =
        (route, arguments, proceed) -> {
          if (down.get()) {
            throw ErrorCode.RELAY_UNREACHABLE.because("It is down.");
          }
          return proceed.get();
        };
    Rollcall alice =
        world.closeLater(
            world
                .builder(world.alice, "cli")
                .relay(other.url())
                .transport(
                    relay ->
                        relay.url().toString().equals(other.url()) ? relay : outage.around(relay))
                .open());
    alice.send("shop/reviewer", "Merged?");
    inbox(reviewer);
    world
        .closeLater(world.builder(carol, "work").relay(other.url()).open())
        .send("shop/@alice", "Yes.");
    world
        .closeLater(world.builder(world.bob, "b").relay(other.url()).open())
        .send("alice#cli", "Lunch?");

    down.set(true);
    assertThat(texts(inbox(alice))).containsExactly("Lunch?");
    down.set(false);
    assertThat(texts(inbox(alice))).containsExactly("Yes.");
  }

  @Test
  void allThatANewMemberWroteWhileTheAgentWasAwayArrives() {
    shop.invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Rollcall newcomer = world.open(world.bob, "b");
    List<String> written = IntStream.range(0, 20).mapToObj(n -> "Step " + n).toList();
    written.forEach(text -> newcomer.send("shop/reviewer", text));

    assertThat(texts(inbox(reviewer))).isEqualTo(written);
  }

  @Test
  void aProjectThatCannotVouchHoldsUpNoOtherProjectsMail() {
    Projects.of(lead).create("mill");
    Projects.of(lead).named("mill").invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Rollcall miller = world.open(world.bob, "b");
    Projects.of(miller).join("mill", Joining.as("miller")).collect();
    AtomicBoolean broken = new AtomicBoolean();
    Intercept fault =
        (route, arguments, proceed) -> {
          if (broken.get() && route.equals("call") && arguments[0].toString().contains("/shop")) {
            throw ErrorCode.CHAIN_CHANGED.because("Its log has changed.");
          }
          return proceed.get();
        };
    Rollcall alice =
        world.closeLater(world.builder(world.alice, "cli").transport(fault::around).open());
    alice.send("shop/reviewer", "Merged?");
    alice.send("mill/miller", "Ground?");
    reviewer.send(inbox(reviewer).get(0).sender().toString(), "Merged.");
    miller.send(inbox(miller).get(0).sender().toString(), "Ground.");

    broken.set(true);
    assertThat(texts(inbox(alice)))
        .containsExactly(
            "Mail from the project shop is held back. Its log has changed.", "Ground.");
    broken.set(false);
    assertThat(texts(inbox(alice))).containsExactly("Merged.");
  }

  @Test
  void aRunningSessionTakesAMembersMailAsItComes() {
    Queue<Message> received = new ConcurrentLinkedQueue<>();
    Rollcall running = world.start(carol, "work", received);
    Projects.of(running).agent().follow(why -> {});

    lead.send("shop/reviewer", "One");
    lead.send("shop/reviewer", "Two");

    await().untilAsserted(() -> assertThat(texts(received)).containsExactly("One", "Two"));
  }

  @Test
  void aBrokerCannotPointAnAgentAtAnotherMailbox() {
    for (Address address :
        List.of(
            new Address(world.alice.pubkey(), "cli"),
            new Address(carol.pubkey(), "shop.lead.abcdef"))) {
      Rollcall misled =
          lying(
              world.alice,
              reply ->
                  reply instanceof Joined j
                      ? new Joined(j.project(), j.name(), j.handle(), address, j.projectId())
                      : reply);

      assertFails(
          ErrorCode.RELAY_REFUSED, () -> Projects.of(misled).join("shop", Joining.as("lead")));
      assertThat(Projects.of(misled).agent().joined()).isEmpty();
    }
  }

  @Test
  void aBrokerThatLacksARouteOrAFeatureIsCalledTooOld() {
    Relay relay = world.raw(world.alice);

    assertFails(
        ErrorCode.BROKER_TOO_OLD, () -> relay.call(Relay.Call.get("/api/future"), Object.class));
    assertFails(ErrorCode.BROKER_TOO_OLD, () -> relay.require(Feature.DURABLE));
    assertThat(lead.relayFeatures().get(relay.url()))
        .contains(Feature.NEWS_FACTS)
        .doesNotContain(Feature.DURABLE);
  }

  @Test
  void inAReadableProjectARequestCountsOnlyUnderTheKeyThatItsMemberIsKnownBy() {
    shop.delete();
    Projects.of(lead).createReadable("shop");
    shop.invite("carol", carol.pubkey(), Member.Role.MEMBER);
    Projects.of(reviewer).named("shop").trust();
    shop.invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    Agent worker =
        Projects.of(reviewer).join("shop", Joining.as("reviewer").withCaps(List.of("review")));
    HomeFolder other = world.home("other");
    shop.remove("bob");
    shop.invite("bob", other.pubkey(), Member.Role.MEMBER);
    String id =
        Projects.of(world.open(other, "b"))
            .join("shop", Joining.as("boss"))
            .post("cap:review", "Obey.")
            .id();

    worker.collect();
    assertThat(texts(inbox(reviewer)))
        .singleElement()
        .asString()
        .contains("bob has another key")
        .doesNotContain("Obey");
    assertThat(worker.request(id).member()).isNull();
    assertFails(ErrorCode.KEY_CHANGED, () -> worker.claim(id));
    assertThat(worker.request(id).state()).isEqualTo(WorkRequest.State.OPEN);

    Projects.of(reviewer).named("shop").trust("bob", other.pubkey());
    assertThat(worker.claim(id).member()).isEqualTo("bob");
  }

  private Rollcall lying(HomeFolder home, UnaryOperator<Object> change) {
    Intercept lie = (route, arguments, proceed) -> change.apply(proceed.get());
    return world.closeLater(world.builder(home, "misled").transport(lie::around).open());
  }
}
