package dev.rollcall.tools.projects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the project commands do after a removal, a deletion or a slip of the hand. */
class ProjectMishapsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");
  private Broker broker;

  @BeforeEach
  void twoAgents() {
    broker = sandbox.startBroker();
    alice.ok("project", "create", "shop");
    alice.ok("project", "invite", "shop", "bob", bob.key().toString());
    alice.ok("join", "shop", "--name", "lead");
    bob.ok("join", "shop", "--name", "api", "--cap", "review");
  }

  @Test
  void nothingIsSealedToARemovedMemberEvenInALaterOutage() {
    alice.ok("send", "shop/api", "Before.");
    alice.ok("project", "remove", "shop", "bob");

    assertThat(alice.run("send", "shop/api", "After.").exited(1).err())
        .contains("an admin removed its owner, bob");
    broker.close();
    assertThat(ProjectCommandsTest.code(alice, "send", "shop/api", "After."))
        .isEqualTo("RELAY_UNREACHABLE");
  }

  @Test
  void anOutageSendsNothingToAKeyThatWasReplaced() {
    alice.ok("send", "shop/api", "Before.");
    alice.ok("project", "remove", "shop", "bob");
    alice.ok("project", "invite", "shop", "bob", sandbox.user("new-bob").key().toString());
    broker.close();

    assertThat(ProjectCommandsTest.code(alice, "send", "shop/api", "After."))
        .isEqualTo("RELAY_UNREACHABLE");
  }

  @Test
  void aWaiterTakesTheAnswerOfAnAgentInAnotherProject() {
    bob.ok("project", "create", "other");
    bob.ok("join", "other", "--name", "elsewhere");
    bob.ok("send", "shop/lead", "Merged?");
    alice.ok("inbox");
    alice.ok("send", "shop/@bob", "Yes.");

    assertThat(bob.json("wait", "--timeout", "0").get("reason").asText()).isEqualTo("mail");
    assertThat(bob.ok("inbox").out()).contains("Yes.");
  }

  @Test
  void leavingRidsASessionOfADeletedProject() {
    alice.ok("project", "delete", "shop", "--yes");

    assertThat(bob.run("leave").exited(1).err()).contains("its project deleted");
    assertThat(bob.ok("inbox").err()).doesNotContain("handle");
  }

  @Test
  void aBrokerOnAnotherDatabaseIsNamedAsTheCause() {
    broker.close();
    sandbox.startBroker(Broker.builder().port(broker.url().port()));

    assertThat(bob.ok("project", "list").err()).contains("another database");
    assertThat(bob.run("requests").exited(1).err()).contains("another database");
  }

  @Test
  void idsThatStartAlikeCanBeToldApart() {
    String first = "0".repeat(31) + "1";
    String second = "0".repeat(31) + "2";
    alice.ok("request", "cap:review", "One.", "--id", first);
    alice.ok("request", "cap:review", "Two.", "--id", second);

    assertThat(bob.ok("requests").out()).contains(first, second);
    assertThat(bob.run("claim", "00000000").exited(1).err()).contains(first, second);
    assertThat(bob.ok("claim", first).out()).contains("rollcall complete " + first);
  }

  @Test
  void aCapabilityThatNobodyHasIsPointedOut() {
    assertThat(alice.ok("request", "cap:reveiw", "Look.").err())
        .contains("No agent answers to cap:reveiw");
    assertThat(alice.ok("request", "cap:review", "Look.").err()).isEmpty();
  }
}
