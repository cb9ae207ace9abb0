package dev.rollcall.tools.dashboard;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Home;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the page is told, and what it can do. */
class CallsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private final Broker broker = sandbox.startBroker();
  private final User ann = sandbox.user("ann");
  private final User bob = sandbox.user("bob");

  // Started from an agent's shell, which must not make it that agent.
  private final Dashboard.Visit page = Dashboard.of(ann.as("agent")).visit();

  @BeforeEach
  void pair() {
    ann.pairWith(bob);
  }

  @Test
  void theRollTellsLiveAwayAndStaleApartAndDoesNotListTheDashboard() {
    Crowd crowd = new Crowd(broker, sandbox.clock());
    crowd.announce(bob, "old", "/srv/shop", "main", "Left open");
    sandbox.clock().advance(Duration.ofHours(25));
    crowd.announce(bob, "asleep", "/srv/shop", "main", "");
    sandbox.clock().advance(Duration.ofMinutes(5));
    crowd.announce(bob, "busy", "/srv/shop", "main", "Fixing the checkout");

    JsonNode identities = page.call("roll").path("identities");

    assertThat(identities.findValuesAsText("peer")).containsExactly("bob");
    assertThat(identities.findValuesAsText("presence")).containsExactly("live", "away", "stale");
    assertThat(identities.at("/0/sessions/0").toString())
        .contains("/srv/shop", "Fixing the checkout");
  }

  @Test
  void aPeersDevicesAreOneConversation() {
    User desk = sandbox.user("desk");
    desk.ok("init", bob.json("device", "invite").path("invite").asText(), "--device", "desk");
    bob.ok("send", "ann#dashboard", "from the laptop");
    desk.ok("send", "ann#dashboard", "from the desk");
    page.call("sync");

    assertThat(messages().findValuesAsText("text"))
        .containsExactly("from the laptop", "from the desk");
    assertThat(page.call("conversations").findValuesAsText("unread")).containsExactly("2", "0");
  }

  @Test
  void anAgentsMailIsShownAndNeverTaken() {
    String id = bob.json("send", "ann#agent", "for the agent").path("id").asText();
    try (Rollcall agent = Rollcall.builder().home(Home.from(ann.env())).session("agent").open()) {
      agent.fetch();
    }
    String toCli = bob.json("send", "ann#cli", "for the terminal").path("id").asText();
    page.call("sync");

    assertThat(messages().findValuesAsText("text"))
        .containsExactly("for the agent", "for the terminal");
    assertThat(markSeen(id, toCli)).isZero();
    assertThat(page.call("conversations").at("/0/unread").asInt()).isZero();
    assertThat(ann.as("agent").ok("inbox").out()).contains("for the agent");
    assertThat(ann.ok("inbox").out()).contains("for the terminal");
  }

  @Test
  void mailForThePersonIsReadOnlyOnceSeenOneByOne() {
    String first = bob.json("send", "ann#dashboard", "first").path("id").asText();
    String second = bob.json("send", "ann#dashboard", "second").path("id").asText();
    page.call("sync");
    assertThat(messages().findValuesAsText("unseen")).containsExactly("true", "true");
    assertThat(page.call("conversations").at("/0/unread").asInt()).isEqualTo(2);

    assertThat(markSeen(second)).isOne();
    page.call("sync");

    assertThat(bob.json("status", first).path("status").asText()).isEqualTo("delivered");
    assertThat(bob.json("status", second).path("status").asText()).isEqualTo("read");
  }

  @Test
  void whatThePersonWritesGetsItsStatusAndAnAnswer() {
    String id =
        page.call("send", Map.of("to", bob.key() + "#cli", "text", "Ready?")).path("id").asText();
    assertThat(messages().findValuesAsText("status")).containsExactly("bus_accepted");

    assertThat(bob.json("inbox").path("from").asText()).isEqualTo(ann.key() + "#dashboard");
    bob.ok("send", "ann", "Yes", "--reply-to", id);
    page.call("sync");

    assertThat(messages().findValuesAsText("status")).containsExactly("read", "delivered");
    assertThat(page.call("conversations").at("/0/preview").asText()).isEqualTo("Yes");
  }

  @Test
  void mailWithinTheHomeIsShownOnce() {
    page.call("send", Map.of("to", "self#agent", "text", "Stop"));
    ann.as("agent").ok("inbox");
    ann.as("agent").ok("send", "self#dashboard", "Stopped");
    page.call("sync");

    JsonNode shown = page.call("messages", Map.of("conversation", ann.key(), "limit", 10));

    assertThat(shown.findValuesAsText("text")).containsExactly("Stop", "Stopped");
    assertThat(shown.findValuesAsText("outgoing")).containsExactly("true", "false");
  }

  @Test
  void aLongTextComesWholeOnlyWhenAskedFor() {
    String text = "x" + "🙂".repeat(5000);
    String id = page.call("send", Map.of("to", "bob#cli", "text", text)).path("id").asText();

    assertThat(messages().at("/0/text").asText()).isEqualTo("x" + "🙂".repeat(1999) + "…");
    assertThat(messages().at("/0/shortened").asBoolean()).isTrue();
    assertThat(
            page.call("messages", Map.of("conversation", bob.key(), "whole", List.of(id)))
                .findValuesAsText("text"))
        .containsExactly(text);
    assertThat(page.attempt("send", Map.of("to", "bob#cli", "text", "x".repeat(300_000))).status())
        .isEqualTo(413);
  }

  @Test
  void pairingGoesByTheWholeKey() {
    User cy = sandbox.user("cy");
    User dee = sandbox.user("dee");
    cy.ok("pair", "request", ann.key().toString());
    dee.ok("pair", "request", ann.key().toString());
    assertThat(page.call("sync").path("requests").findValuesAsText("key"))
        .containsExactly(cy.key().toString(), dee.key().toString());

    assertThat(page.attempt("pair/accept", Map.of("key", "", "name", "cy")).status())
        .isEqualTo(400);
    page.call("pair/accept", Map.of("key", cy.key(), "name", "cyrus"));
    page.call("pair/reject", Map.of("key", dee.key()));

    assertThat(page.call("sync").path("requests")).isEmpty();
    assertThat(Home.at(ann.home()).peers().list())
        .extracting(Peer::name)
        .containsExactly("bob", "cyrus");
  }

  @Test
  void withNoRelayTheRollFailsAndMailIsKept() {
    broker.close();

    assertThat(page.attempt("roll", Map.of()).json().path("code").asText())
        .isEqualTo("RELAY_UNREACHABLE");
    assertThat(page.call("sync").at("/relays/0/problem").asText()).contains("unreachable");
    page.call("send", Map.of("to", "bob#cli", "text", "Later"));
    assertThat(messages().findValuesAsText("status")).containsExactly("pending");
  }

  @Test
  void mailFromAnOutageLeavesWithNoPageOpen() {
    broker.close();
    page.call("send", Map.of("to", "bob#cli", "text", "Later"));
    sandbox.startBroker(Broker.builder().port(broker.port()));

    eventually(() -> assertThat(bob.ok("inbox").out()).contains("Later"));
  }

  @Test
  void mailForAPeerGoesToThePersonAndTheAnswerComesBackToOne() {
    Crowd crowd = new Crowd(broker, sandbox.clock());
    crowd.announce(bob, "api", "/srv/shop", "main", "");
    crowd.announce(ann, "web", "/srv/shop", "main", "");
    assertThat(page.call("send", Map.of("to", "bob", "text", "Lunch?")).path("to").asText())
        .endsWith("#person");

    Dashboard.Visit his = Dashboard.of(bob).visit();
    his.call("sync");
    assertThat(his.call("conversations").at("/0/unread").asInt()).isOne();

    page.call("send", Map.of("to", "bob#cli", "text", "There?"));
    bob.ok("inbox");
    JsonNode answer = bob.json("send", "ann", "Yes");
    assertThat(answer.path("to").asText()).endsWith("#dashboard");
    assertThat(answer.path("live_sibling").isNull()).isTrue();
  }

  @Test
  void mailThatWasSentAgainIsShownAndCountedOnce() {
    String id = bob.json("send", "ann#person", "Hello").path("id").asText();
    bob.ok("resend", id);
    page.call("sync");

    assertThat(messages().findValuesAsText("text")).containsExactly("Hello");
    assertThat(page.call("conversations").at("/0/unread").asInt()).isOne();
    assertThat(markSeen(id)).isOne();
    assertThat(page.call("conversations").at("/0/unread").asInt()).isZero();
  }

  @Test
  void anExpiryIsUnreadAtItsMessageWhichIsSentAgainOnce() {
    String id = page.call("send", Map.of("to", "bob#gone", "text", "Hi")).path("id").asText();
    sandbox.clock().advance(Duration.ofDays(2));
    page.call("sync");
    assertThat(page.call("conversations").findValuesAsText("unread")).containsExactly("1", "0");
    assertThat(messages().findValuesAsText("unseen")).containsExactly("true");

    page.call("resend", Map.of("id", id, "session", "person"));
    page.call("resend", Map.of("id", id, "session", "person"));

    assertThat(messages().findValuesAsText("to"))
        .containsExactly(bob.key() + "#gone", bob.key() + "#person");
    assertThat(page.call("conversations").findValuesAsText("unread")).containsOnly("0");
  }

  @Test
  void aRemovedPeerIsMarkedAndNotWrittenTo() {
    page.call("send", Map.of("to", "bob", "text", "Bye"));
    Home.at(ann.home()).peers().remove("bob");

    assertThat(page.call("conversations").findValuesAsText("paired"))
        .containsExactly("false", "true");
    assertThat(page.attempt("send", Map.of("to", bob.key() + "#cli", "text", "Hi")).body())
        .contains("UNKNOWN_PEER");
  }

  @Test
  void aQuestionIsListedWithUnreadAnswersAndIsAnsweredOnce() {
    bob.ok("send", "ann#dashboard", "Done");
    page.call("sync");
    try (Asker asker = Asker.of(ann, "Ship it?", "Yes")) {
      eventually(
          () ->
              assertThat(page.call("attention").findValuesAsText("kind"))
                  .containsExactly("question", "mail"));
      Map<String, String> answer =
          Map.of("id", page.call("attention").at("/items/0/id").asText(), "text", "Yes");

      page.call("answer", answer);

      eventually(() -> assertThat(asker.answers()).singleElement().asString().endsWith("Yes"));
      assertThat(page.attempt("answer", answer).body()).contains("ALREADY_ANSWERED");
    }
  }

  @Test
  void aSessionsGoodbyeNeedsNobody() {
    try (Rollcall agent = Rollcall.builder().home(Home.from(bob.env())).session("api").start()) {
      agent.send(Draft.of("ann#dashboard", "Done"));
    }

    page.call("sync");

    assertThat(messages().findValuesAsText("kind")).containsExactly("text", "goodbye");
    assertThat(page.call("attention").findValuesAsText("text")).containsExactly("Done");
  }

  private JsonNode messages() {
    return page.call("messages", Map.of("conversation", bob.key(), "limit", 10)).path("messages");
  }

  private int markSeen(String... ids) {
    return page.call("seen", Map.of("conversation", bob.key(), "ids", ids)).path("read").asInt();
  }
}
