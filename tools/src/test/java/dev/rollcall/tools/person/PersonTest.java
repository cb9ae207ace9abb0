package dev.rollcall.tools.person;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.conversation.Conversations;
import dev.rollcall.tools.hosts.Hosts;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.FakeClaude;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ann's agents run on her server. Her laptop runs nothing but the commands that she types. */
class PersonTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private User server;
  private User laptop;

  @BeforeEach
  void link() {
    server = bob.peer("ann");
    laptop = device("laptop");
  }

  @Test
  void aQuestionIsAnsweredOnceFromAnotherDeviceAndOnlyByAPerson() {
    Running asking = server.start("ask", "human", "Deploy?", "--option", "yes", "--option", "no");
    JsonNode item = awaitItem(laptop, "question");
    String id = item.get("id").asText();
    assertThat(item.fieldNames())
        .toIterable()
        .containsExactly("id", "kind", "from", "text", "options", "ts");
    assertThat(laptop.ok("attention").out())
        .contains(id.substring(0, 8), "| Deploy?", "\"yes\", \"no\"");
    assertThat(sandbox.user("bob").json("attention")).isEmpty();
    assertThat(refusal(laptop.with("CLAUDECODE", "1"), id)).isEqualTo("NOT_A_PERSON");

    laptop.ok("answer", id.substring(0, 8), "no");

    assertThat(refusal(server, id)).isEqualTo("ALREADY_ANSWERED");
    assertThat(refusal(laptop, id)).isEqualTo("ALREADY_ANSWERED");
    assertThat(asking.finish()).isEqualTo(new Result(0, "no\n", ""));
    for (User device : List.of(server, laptop)) {
      assertThat(device.json("attention")).isEmpty();
      assertThat(device.ok("inbox").out()).doesNotContain("answer");
      assertThat(device.json("status")).isEmpty();
    }
  }

  @Test
  void aQuestionReachesADeviceLinkedLaterAndGoesWithItsTimeout() {
    Running asking = server.start("ask", "human", "Deploy?");
    awaitItem(laptop, "question");
    User phone = device("phone");
    sandbox.clock().advance(Duration.ofSeconds(31));
    String id = awaitItem(phone, "question").get("id").asText();

    sandbox.clock().advance(Duration.ofMinutes(10));
    asking.finish().exited(4);
    assertThat(refusal(phone, id)).isEqualTo("UNKNOWN_MESSAGE");
    assertThat(laptop.json("attention")).isEmpty();
  }

  @Test
  void anAnswerWakesItsAgentUnderALabelThatNoPeerGets() throws IOException {
    try (FakeClaude claude = new FakeClaude(server, "one")) {
      String asked =
          claude.mcp().ok("ask_human", "text", "Drop it?", "options", List.of("yes", "no"));
      assertThat(claude.mcp().ok("ask_human", "text", "Drop it?", "options", List.of("yes", "no")))
          .isEqualTo(asked);
      claude.hook("Stop");
      laptop.ok("answer", awaitItem(laptop, "question").get("id").asText(), "no");

      claude.beWoken(1);
      String answer = claude.mcp().ok("receive_messages");
      assertThat(answer)
          .containsPattern("\nQuestion \\w{8} was answered on your user's device laptop:\n> no");

      bob.deliver("ann#one", answer);
      assertThat(
              claude
                  .mcp()
                  .ok("receive_messages")
                  .lines()
                  .filter(line -> line.contains("answered on")))
          .singleElement()
          .asString()
          .startsWith("| ");
    }
  }

  @Test
  void historyShowsAnAnswerInThePersonsOwnWords() throws IOException {
    String words = "Pin 0123456789abcdef0123456789abcdef, as `rollcall status` shows it";
    try (FakeClaude claude = new FakeClaude(server, "one")) {
      claude.mcp().ok("ask_human", "text", "Which build?");
      server.ok("answer", awaitItem(server, "question").get("id").asText(), words);

      eventually(() -> assertThat(claude.mcp().ok("history", "search", "Pin")).contains(words));
    }
    assertThat(server.ok("history").out()).contains(words);
    assertThat(server.as("one").ok("inbox").out()).contains(words);
  }

  @Test
  void anOpenQuestionKeepsAnIdleAgentsClaim() throws IOException {
    Shop shop = new Shop(bob);
    shop.admit(server);
    try (FakeClaude claude = new FakeClaude(server, "one")) {
      claude.mcp().ok("join_project", "project", "shop", "name", "api");
      String id = shop.lead().post("@ann", "Long work").id();
      claude.mcp().ok("claim_request", "id", id);
      claude.mcp().ok("ask_human", "text", "Which way?");
      while (claude.hook("Stop").has("decision")) {
        claude.mcp().ok("receive_messages");
      }
      for (int i = 0; i < 2; i++) {
        sandbox.clock().advance(Duration.ofMinutes(20));
        shop.lead().heartbeat();
        eventually(
            () ->
                assertThat(shop.lead().request(id).claimExpires())
                    .isGreaterThan(sandbox.clock().millis() + 25 * 60_000));
      }
      assertThat(shop.lead().request(id).state()).isEqualTo(WorkRequest.State.CLAIMED);
      assertThat(awaitItem(laptop, "question").get("from").asText()).isEqualTo("shop/api");
    }
  }

  @Test
  void anAnswerEndsItsAgentsWaitAlthoughTheSessionThatAskedHasEnded() {
    new Shop(bob).admit(server);
    User agent = server.as("api");
    agent.ok("join", "shop", "--name", "api");
    try (Rollcall session =
        Rollcall.builder().home(Home.from(agent.env())).clock(sandbox.clock()).open()) {
      Person.of(session).ask("Which way?", List.of());
    }
    Running waiting = agent.start("wait");
    laptop.ok("answer", awaitItem(laptop, "question").get("id").asText(), "Left");

    waiting.finish().exited(0);
    assertThat(agent.ok("inbox").out()).contains("answered on your user's device laptop", "Left");
  }

  @Test
  void aPromptAndASpentBudgetGoWithTheirCauses() throws IOException {
    try (FakeClaude claude = new FakeClaude(server.with("ROLLCALL_WAKE_BUDGET", "1"), "one")) {
      claude.hook("PermissionRequest", "tool_name", "Bash");
      assertThat(server.json("attention")).isEmpty();
      sandbox.clock().advance(Duration.ofSeconds(61));
      JsonNode prompt = awaitItem(laptop, "prompt");
      assertThat(prompt.get("text").asText()).contains("Bash");
      assertThat(refusal(laptop, prompt.get("id").asText())).isEqualTo("BAD_REQUEST");
      claude.hook("Stop");
      eventually(() -> assertThat(laptop.json("attention")).isEmpty());

      bob.deliver("ann#one", "Wake up");
      sandbox.clock().advance(Duration.ofSeconds(3));
      awaitItem(laptop, "budget");
    }
    assertThat(laptop.json("attention")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"gemini,ToolPermission", "copilot,permission_prompt"})
  void aPromptStaysListedInAHostWhoseSilentTurnsEnd(String name, String type) {
    User user = server.with("COPILOT_AGENT_SESSION_ID", "one");
    Context context =
        new Context(
            user.env(),
            user.folder(),
            sandbox.clock(),
            InputStream.nullInputStream(),
            OutputStream.nullOutputStream(),
            System.err,
            CompletableFuture::new,
            false);
    RunningHost host = Hosts.named(name).running(context, "link");
    try (Conversations conversations = new Conversations(context, host, 20, Runnable::run)) {
      conversations.report(
          host.event(
              Map.of(
                  "session_id",
                  "one",
                  "hook_event_name",
                  "Notification",
                  "notification_type",
                  type)));
      sandbox.clock().advance(Duration.ofMinutes(31));

      awaitItem(server, "prompt");
    }
  }

  @Test
  void anOfferFillsTheSpentBudgetOfASeat() throws IOException {
    Shop shop = new Shop(bob);
    User seat =
        shop.admit(server)
            .as("one")
            .with("ROLLCALL_AGENT", "seat-1")
            .with("ROLLCALL_WAKE_BUDGET", "1");
    seat.ok("join", "shop", "--name", "seat-1", "--cap", "build");
    try (FakeClaude claude = new FakeClaude(seat, "one")) {
      bob.deliver("ann#one", "Wake up");
      sandbox.clock().advance(Duration.ofSeconds(3));
      claude.beWoken(1);
      claude.mcp().ok("receive_messages");
      claude.hook("Stop");
      assertThat(awaitItem(laptop, "budget").get("text").asText()).contains("next request");

      shop.lead().post("cap:build", "More work");

      eventually(
          () -> {
            sandbox.clock().advance(Duration.ofMillis(100));
            assertThat(claude.wakes()).hasSize(2).last().asString().contains("A request is open");
          });
    }
  }

  @Test
  void aSilentHolderIsListedUntilTheRequestIsTakenBack() {
    Shop shop = new Shop(bob);
    shop.admit(server);
    String id = server.json("request", "@bob", "Build it", "--project", "shop").get("id").asText();
    shop.lead().claim(id);
    assertThat(laptop.json("attention")).isEmpty();
    shop.lead().leave();

    assertThat(awaitItem(laptop, "silent").get("text").asText())
        .contains(id.substring(0, 8), "Build it");
    assertThat(sandbox.user("bob").json("attention")).isEmpty();
    server.ok("reassign", id, "--project", "shop");
    assertThat(laptop.json("attention")).isEmpty();
  }

  @Test
  void aRequestToPairGoesOnceAnyDeviceAccepts() {
    sandbox.user("carol").ok("pair", "request", server.key().toString());
    awaitItem(laptop, "pairing");
    server.ok("pair", "accept");
    assertThat(laptop.json("attention")).isEmpty();
  }

  @Test
  void mailForThePersonReachesEachDeviceAndNoAgent() {
    Running agent = server.listen("agent");
    String first = bob.client().send("ann#person", "Lunch?").id();
    assertThat(awaitItem(server, "mail").get("from").asText()).isEqualTo("bob");
    awaitItem(laptop, "mail");
    laptop.ok("answer", first, "At noon");
    eventually(() -> assertThat(bob.received()).extracting(Message::text).contains("At noon"));
    assertThat(server.json("attention")).isEmpty();

    String second = bob.client().send("ann", "Good").id();
    assertThat(laptop.json("attention", "--dismiss", second)).isEmpty();
    assertThat(server.json("attention")).isEmpty();
    assertThat(agent.stop().out()).doesNotContain("Lunch", "Good");
  }

  @Test
  void noToolShowsTheMailOfThePerson() throws IOException {
    String id = bob.client().send("ann#person", "Your raise is agreed").id();
    awaitItem(server, "mail");
    server.ok("answer", id, "My raise is welcome");
    server.as("dashboard").ok("send", "bob#person", "And your raise?");
    server.as("api").ok("send", "bob#person", "Tests raise an error");
    assertThat(server.json("history", "--search", "raise")).hasSize(4);

    try (FakeClaude claude = new FakeClaude(server, "one")) {
      assertThat(claude.mcp().ok("history", "search", "raise").lines())
          .filteredOn(line -> line.startsWith("| "))
          .containsExactly("| Tests raise an error");
      assertThat(claude.mcp().error("history", "id", id)).startsWith("UNKNOWN_MESSAGE");
      assertThat(claude.mcp().error("fetch_attachment", "id", id)).startsWith("UNKNOWN_MESSAGE");
    }
  }

  @Test
  void aProjectsMemberNeedsNoPairingAndAStrangerIsRejected() {
    Shop shop = new Shop(bob);
    shop.admit(server).ok("board", "shop");
    User carol = shop.admit(sandbox.user("carol"));
    Running asking = carol.start("ask", "shop/@Ann#person", "Lunch?");
    JsonNode item = awaitItem(laptop, "mail");
    assertThat(item.get("from").asText()).isEqualTo("shop/@carol");
    awaitItem(server, "mail");
    server.ok("answer", item.get("id").asText(), "At noon");
    assertThat(asking.finish().out()).isEqualTo("At noon\n");

    User eve = sandbox.user("eve");
    String id = eve.json("send", server.key() + "#person", "Hello").get("id").asText();
    assertThat(laptop.json("attention")).isEmpty();
    assertThat(eve.json("status", id).get("status").asText()).isEqualTo("rejected");
  }

  private User device(String name) {
    User device = sandbox.user(name);
    device.ok("init", server.json("device", "invite").get("invite").asText(), "--device", name);
    return device;
  }

  private static JsonNode awaitItem(User device, String kind) {
    eventually(
        () -> assertThat(device.json("attention").findValuesAsText("kind")).containsExactly(kind));
    return device.json("attention").get(0);
  }

  private static String refusal(User user, String id) {
    return user.run("--json", "answer", id, "yes").exited(1).json().get("code").asText();
  }
}
