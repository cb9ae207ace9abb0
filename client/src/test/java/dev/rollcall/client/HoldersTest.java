package dev.rollcall.client;

import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.person.Person;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Follower;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.swarm.Activity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a project knows of those who hold its requests, and whom its offers wake. */
class HoldersTest {
  @RegisterExtension final World world = new World();
  private Rollcall alice;
  private Project shop;
  private Agent lead;

  @BeforeEach
  void aLead() {
    alice = world.open(world.alice, "cli");
    Projects.of(alice).create("shop");
    shop = Projects.of(alice).named("shop");
    lead = Projects.of(alice).join("shop", Joining.as("lead"));
  }

  @Test
  void anAuthorHearsOnceOfAHolderThatIsAwayOrOfflineAndNeverOfAScript() throws Exception {
    String killed = claim(worker("killed"));
    world.list(world.alice, "killed");
    Agent quitter = worker("quit");
    String left = claim(quitter);
    quitter.leave();
    String scripted = claim(worker("script"));
    assertThat(shop.agent("quit").silent()).isTrue();
    assertThat(shop.agent("killed").silent()).isFalse();

    world.clock.advance(Duration.ofSeconds(91));
    assertThat(lead.await(Duration.ofMinutes(1))).isEqualTo(Wake.MAIL);

    assertThat(texts(inbox(alice)))
        .satisfiesExactlyInAnyOrder(
            told ->
                assertThat(told)
                    .startsWith("killed has gone silent")
                    .contains("reassign " + killed.substring(0, 8)),
            told ->
                assertThat(told).startsWith("quit has gone silent").contains(left.substring(0, 8)));
    assertThat(shop.agent("killed").silent()).isTrue();
    assertThat(shop.agent("script").silent()).isFalse();
    assertThat(shop.agent("script").holds()).containsExactly(scripted);
    assertThat(lead.request(killed).state()).isEqualTo(WorkRequest.State.CLAIMED);

    Projects.of(world.open(world.alice, "killed")).agent().heartbeat();
    await().until(() -> !shop.agent("killed").silent());
    List<Event> events = new ArrayList<>();
    shop.events(null, events::add);
    assertThat(events).filteredOn(it -> it.type().equals(Event.HOLDER_SILENT)).hasSize(2);
  }

  @Test
  void aSilentHolderStaysOnThePersonsListWhileOnlyAnotherRelayAnswers() {
    Agent quitter = worker("quit");
    claim(quitter);
    quitter.leave();
    Person person =
        Person.of(
            world.closeLater(
                world.builder(world.alice, "cli").relay(world.newRelay().url()).open()));
    assertThat(person.attention()).extracting(Attention::from).containsExactly("shop/quit");

    world.relay.close();
    assertThat(person.attention()).extracting(Attention::from).containsExactly("shop/quit");
  }

  @Test
  void aDeclaredWaitKeepsTheClaimsOfAnAgentThatRunsUntilItEnds() {
    Agent running = worker("running");
    String kept = claim(running);
    String lost = claim(worker("killed"));
    report("running", Activity.waiting(Duration.ofMinutes(70)));
    report("killed", Activity.waiting(Duration.ofMinutes(70)));

    for (int i = 0; i < 4; i++) {
      world.clock.advance(Duration.ofMinutes(20));
      running.heartbeat();
      assertThat(shop.request(kept).holder()).isEqualTo("running");
    }
    assertThat(shop.request(lost).state()).isEqualTo(WorkRequest.State.OPEN);

    world.clock.advance(Duration.ofMinutes(20));
    assertThat(shop.request(kept).state()).isEqualTo(WorkRequest.State.OPEN);
  }

  @Test
  void membersSeeASealedPromptWhileItIsOpen() {
    worker("api");
    report("api", Activity.input("May it use Bash?"));
    assertThat(shop.agent("api").prompt()).isEqualTo("May it use Bash?");
    report("api", Activity.turn());
    assertThat(shop.agent("api").prompt()).isNull();
  }

  @Test
  void eachOpenRequestWakesOneAgentAndTheOthersTwentySecondsLater() {
    List<Agent> workers = List.of(worker("a"), worker("b"), worker("c"));
    List<Follower> idle = workers.stream().map(it -> it.follow(ended -> {})).toList();
    String first = lead.post("cap:build", "First.").id();
    String second = lead.post("cap:build", "Second.").id();
    workers.forEach(Agent::collect);

    assertThat(idle.stream().map(Follower::takeWake)).containsExactly(true, true, false);
    assertThat(idle.stream().map(Follower::takeWake)).containsExactly(true, true, false);
    workers.get(0).claim(first);
    world.clock.advance(Duration.ofSeconds(20));
    assertThat(idle.get(2).takeWake()).isTrue();

    workers.get(1).claim(second);
    assertThat(idle.get(2).takeWake()).isFalse();
    assertThat(idle.get(2).unreadOffers()).isEmpty();

    workers.get(0).release(first);
    workers.forEach(Agent::collect);
    assertThat(idle.get(2).takeWake()).as("a request that opens again").isTrue();
    assertThat(idle.get(1).takeWake()).isFalse();
  }

  @Test
  void aTeammateWhoRunsNothingCanBeAskedToPairByName() {
    shop.invite("Robert", world.home("carl").pubkey(), Member.Role.MEMBER);
    assertThat(alice.pairing().request("robert", null).to().pubkey())
        .isEqualTo(world.home("carl").pubkey());
  }

  private Agent worker(String name) {
    return Projects.of(world.open(world.alice, name))
        .join("shop", Joining.as(name).withCaps(List.of("build")));
  }

  private String claim(Agent worker) {
    return worker.claim(lead.post("cap:build", "Build it.").id()).id();
  }

  private void report(String session, Activity activity) {
    Swarms.of(world.open(world.alice, session)).report(activity);
  }
}
