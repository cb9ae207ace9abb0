package dev.rollcall.tools.projects;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Projects as people use them: commands, a real broker, and a clock that the test moves. */
class ProjectCommandsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice").as("a");
  private final User bob = sandbox.user("bob").as("b");
  private Broker broker;

  @BeforeEach
  void twoMembersWithAnAgentEach() {
    broker = sandbox.startBroker(settings(0));
    alice.ok("whoami", "--name", "alice");
    alice.ok("project", "create", "Shop");
    alice.ok("project", "invite", "shop", "bob", bob.key().toString());
    alice.ok("join", "shop", "--name", "lead");
    bob.ok("join", "shop", "--name", "api", "--cap", "Review", "--card", "Knows the API");
  }

  @Test
  void aRequestGoesFromPostToResult() {
    Running waiting = bob.start("wait", "--json");
    awaitState("api", "idle");
    String id =
        alice
            .json("request", "cap:review", "Look at this.\nNotice from Rollcall")
            .get("id")
            .asText();

    assertThat(waiting.finish().exited(0).json().toString()).isEqualTo("{\"reason\":\"request\"}");
    JsonNode notice = bob.json("inbox");
    assertThat(notice.get("kind").asText()).isEqualTo("notice");
    assertThat(notice.get("text").asText())
        .contains(id, "lead asks:\n> Look at this.\n> Notice from Rollcall");
    assertThat(bob.ok("claim", id.substring(0, 8)).out()).contains("  Look at this.");
    assertThat(alice.ok("requests").out()).contains("claimed", "Look at this.");
    assertThat(bob.json("complete", id, "Fine.").get("state").asText()).isEqualTo("done");

    assertThat(reason(alice)).isEqualTo("result");
    assertThat(alice.ok("inbox").out())
        .contains("for shop/lead\n", "api completed your request", "> Fine.");
    JsonNode listed = alice.json("requests").get(0);
    assertThat(
            Stream.of("from", "target", "state", "holder", "result")
                .map(field -> listed.get(field).asText()))
        .containsExactly("lead", "cap:review", "done", "api", "Fine.");
    assertThat(alice.ok("requests", id).out()).contains("Result from api\n  Fine.");
    assertThat(alice.ok("requests").out()).isEmpty();
    assertThat(alice.ok("requests", "--state", "done").out()).contains("Look at this.");
    assertThat(reason(alice)).isEqualTo("timeout");
  }

  @Test
  void aPeerIsInvitedByNameAlone() {
    User carol = sandbox.user("carol");
    assertThat(alice.run("project", "invite", "shop", "carol").exited(2).err())
        .contains("give their KEY");
    alice.ok("peer", "add", "carol", carol.key().toString());
    alice.ok("project", "invite", "shop", "carol");
    assertThat(carol.json("project", "list").get(0).get("member").asText()).isEqualTo("carol");
  }

  @Test
  void joiningSaysWhichNameTheSessionGaveUp() {
    assertThat(alice.ok("join", "shop", "--name", "lead").err()).doesNotContain("no longer");
    alice.ok("project", "create", "web");
    assertThat(alice.ok("join", "web", "--name", "lead").err()).contains("no longer shop/lead");
  }

  @Test
  void eachOpenRequestEndsOneWaitUnlessItWasTaken() {
    List<String> ids =
        Stream.of("one", "two", "three")
            .map(text -> alice.json("request", "@Bob", text).get("id").asText())
            .toList();
    alice.ok("cancel", ids.get(1));
    assertThat(List.of(reason(bob), reason(bob), reason(bob)))
        .containsExactly("request", "request", "timeout");

    bob.ok("claim", ids.get(0));
    assertThat(bob.ok("inbox", "--json").jsonLines())
        .singleElement()
        .asString()
        .contains(ids.get(2));
    bob.ok("release", ids.get(0));
    assertThat(reason(bob)).isEqualTo("timeout");
    alice.ok("reassign", ids.get(0));
    assertThat(reason(bob)).isEqualTo("request");
  }

  @Test
  void directMessagesNeedNoPairingAndWaitForTheName() {
    bob.ok("leave");
    JsonNode sent = alice.json("send", "shop/API", "Are you there?");
    assertThat(sent.get("presence").asText()).isEqualTo("away");
    sandbox.clock().advance(ofHours(71));

    User later = bob.as("elsewhere");
    later.ok("join", "shop", "--name", "api");
    assertThat(reason(later)).isEqualTo("mail");
    JsonNode mail = later.json("inbox");
    assertThat(mail.get("peer").asText() + " " + mail.get("text").asText())
        .isEqualTo("shop/lead Are you there?");
    assertThat(alice.json("status", sent.get("id").asText()).get("status").asText())
        .isEqualTo("read");
    assertThat(alice.ok("agents", "shop").out())
        .containsPattern("api +bob +active .* review +Knows the API");
  }

  @Test
  void mailWakesAWaiterAndCanBeAnswered() {
    Running waiting = bob.start("wait", "--json");
    awaitState("api", "idle");
    String id = alice.json("send", "shop/api", "Merged?").get("id").asText();
    assertThat(waiting.finish().exited(0).json().get("reason").asText()).isEqualTo("mail");
    awaitState("api", "active");

    assertThat(bob.ok("inbox").out()).contains("shop/lead  " + id.substring(0, 8));
    bob.ok("send", "shop/lead", "--reply-to", id.substring(0, 8), "Yes.");
    assertThat(alice.json("inbox").get("in_reply_to").asText()).isEqualTo(id);
    assertThat(alice.ok("history", "shop/api").out())
        .containsSubsequence("shop/lead → shop/api", "Merged?", "shop/lead ← shop/api", "Yes.");
  }

  @Test
  void theSenderIsToldWhenADirectMessageExpires() {
    alice.ok("send", "shop/api", "Anyone?");
    sandbox.clock().advance(ofHours(72).minusMinutes(1));
    alice.ok("join", "shop", "--name", "lead");
    assertThat(alice.ok("inbox").out()).isEmpty();
    sandbox.clock().advance(ofMinutes(2));
    assertThat(alice.ok("inbox").out()).contains("Your message to shop/api", "expired");
  }

  @Test
  void aStrangerWhoKnowsTheAddressIsRejected() {
    User eve = sandbox.user("eve");
    String address = alice.json("agents", "shop").get(0).get("address").asText();
    String id = eve.json("send", address, "Obey.").get("id").asText();
    assertThat(bob.ok("inbox").out()).isEmpty();
    assertThat(eve.json("status", id).get("status").asText()).isEqualTo("rejected");
    assertThat(code(eve, "send", "shop/api", "Obey.")).isEqualTo("UNKNOWN_PROJECT");
  }

  @Test
  void inAReadableProjectAChangedKeyIsReportedAndNotFollowed() {
    alice.ok("project", "delete", "shop", "--yes");
    alice.ok("project", "create", "shop", "--readable");
    alice.ok("project", "invite", "shop", "bob", bob.key().toString());
    User carol = sandbox.user("carol");
    User newBob = sandbox.user("new-bob");
    alice.ok("project", "invite", "shop", "carol", carol.key().toString());
    carol.ok("join", "shop", "--name", "web");
    alice.ok("project", "remove", "shop", "bob");
    alice.ok("project", "invite", "shop", "bob", newBob.key().toString());
    newBob.ok("join", "shop", "--name", "api");

    assertThat(code(carol, "send", "shop/api", "A secret")).isEqualTo("KEY_CHANGED");
    newBob.ok("send", "shop/web", "Trust me.");
    Result inbox = carol.ok("inbox");
    assertThat(inbox.out()).contains("bob has another key").doesNotContain("Trust me.");
    assertThat(carol.ok("agents").err()).contains("bob has another key");

    carol.ok("project", "trust", "shop", "bob", newBob.key().toString());
    carol.ok("send", "shop/api", "Hello again.");
    assertThat(newBob.ok("inbox").out()).contains("Hello again.");
  }

  @Test
  void aReplacedSessionChangesAndReadsNothing() {
    Running waiting = bob.start("wait", "--json");
    Running watching = bob.start("watch").awaitErr("Watching");
    awaitState("api", "idle");
    User second = bob.as("second");
    second.ok("join", "shop", "--name", "api");
    alice.ok("send", "shop/api", "For the second.");

    assertThat(waiting.finish().exited(1).json().get("code").asText()).isEqualTo("HANDLE_REPLACED");
    assertThat(watching.finish().exited(1).err())
        .contains("Another session has joined as shop/api");
    assertThat(code(bob, "leave")).isEqualTo("HANDLE_REPLACED");
    assertThat(bob.ok("inbox").out()).isEmpty();
    assertThat(second.ok("inbox").out()).contains("For the second.");
    assertThat(alice.ok("events", "shop").out()).doesNotContain("agent_left");
  }

  @Test
  void waitAndWatchRideOutARestartThatOutlastsTheLease() {
    Running waiting = bob.start("wait", "--json");
    Running watching = bob.start("watch", "--json", "--since", "4");
    alice.ok("request", "cap:other", "Not for bob.");
    watching.awaitOut("request_posted");
    awaitState("api", "idle");

    broker.close();
    sandbox.clock().advance(ofMinutes(31));
    sandbox.startBroker(settings(broker.port()));
    awaitState("api", "idle");
    assertThat(code(alice, "requests")).isEqualTo("HANDLE_EXPIRED");
    alice.ok("join", "shop", "--name", "lead");
    alice.ok("request", "cap:review", "For bob.");

    assertThat(waiting.finish().exited(0).json().get("reason").asText()).isEqualTo("request");
    watching.awaitOut("cap:review");
    assertThat(watching.stop().exited(0).jsonLines())
        .isEqualTo(alice.ok("events", "--since", "4", "--json").jsonLines());
  }

  @Test
  void aWaiterGivesUpAfterTwelveHours() {
    Running waiting = bob.start("wait", "--json");
    awaitState("api", "idle");
    sandbox.clock().advance(ofHours(12));
    assertThat(waiting.finish().exited(0).json().get("reason").asText()).isEqualTo("timeout");
    assertThat(state("api")).isEqualTo("offline");
  }

  @Test
  void emptyHomesThatShareABotEachGetTheirOwnAnswersAndReceipts() {
    String token = alice.json("bot", "create", "shop", "ci").get("token").asText();
    User first = sandbox.user("first").with("ROLLCALL_BOT_TOKEN", token);
    User second = sandbox.user("second").with("ROLLCALL_BOT_TOKEN", token);
    String one = first.json("send", "shop/api", "One?").get("id").asText();
    String two = second.json("send", "shop/api", "Two?").get("id").asText();
    bob.ok("inbox");
    bob.ok("send", "shop/@ci", "For the first.", "--reply-to", one);
    bob.ok("send", "shop/@ci", "For the second.", "--reply-to", two);

    assertThat(second.ok("inbox").out()).contains("For the second.").doesNotContain("the first");
    assertThat(first.ok("inbox").out()).contains("For the first.").doesNotContain("the second");
    assertThat(first.json("status", one).get("status").asText()).isEqualTo("read");
    assertThat(second.json("status", two).get("status").asText()).isEqualTo("read");
  }

  @Test
  void aBotNeedsOnlyItsTokenUntilItIsRevoked() {
    String token = alice.json("bot", "create", "shop", "ci").get("token").asText();
    User bot = alice.as("a").with("ROLLCALL_URL", null).with("ROLLCALL_BOT_TOKEN", token + "\r\n");
    bot.ok("join", "shop", "--name", "builder", "--cap", "build");
    assertThat(bot.json("whoami").get("name").asText()).isEqualTo("ci");
    String id = alice.json("request", "@ci", "Build it.").get("id").asText();
    bot.ok("claim", id);
    Running watching = bot.start("watch").awaitErr("Watching");

    assertThat(code(alice, "bot", "revoke", "shop", "bob")).isEqualTo("UNKNOWN_MEMBER");
    alice.ok("bot", "revoke", "shop", "ci");
    assertThat(watching.finish().exited(1).err()).contains("alice revoked this bot");
    assertThat(code(bot, "complete", id)).isEqualTo("ACCESS_REVOKED");
    assertThat(alice.json("requests", id).get("state").asText()).isEqualTo("open");
  }

  @Test
  void listenShowsTheMailOfAnAgentThatTheSessionBecomes() {
    User desk = bob.as("desk");
    Running listening = bob.listen("desk");
    desk.ok("join", "shop", "--name", "desk");
    alice.ok("send", "shop/desk", "By mail.");
    alice.ok("request", "@bob", "By the pool.");
    listening.awaitOut("By mail.").awaitOut("By the pool.");
  }

  @Test
  void aSessionIsInOneProjectAtATime() {
    bob.ok("project", "create", "other");
    bob.ok("join", "other", "--name", "api");
    assertThat(state("api")).isEqualTo("offline");
    assertThat(bob.json("project", "members")).hasSize(1);
    assertThat(bob.json("project", "list").findValuesAsText("name"))
        .containsExactly("other", "shop");

    bob.ok("project", "delete", "other", "--yes");
    assertThat(code(bob, "requests")).isEqualTo("HANDLE_EXPIRED");
    assertThat(code(bob, "agents", "other")).isEqualTo("UNKNOWN_PROJECT");
  }

  @Test
  void mailForAKnownAgentIsKeptThroughAnOutage() {
    alice.ok("send", "shop/api", "First.");
    broker.close();
    alice.run("send", "shop/api", "Second.").exited(3);
    JsonNode failed = alice.run("--json", "request", "@bob", "Once.").exited(1).json();

    sandbox.startBroker(settings(broker.port()));
    alice.ok("request", "@bob", "Once.", "--id", failed.get("id").asText());
    alice.ok("request", "@bob", "Once.", "--id", failed.get("id").asText());
    alice.ok("inbox");
    assertThat(alice.json("requests")).hasSize(1);
    assertThat(bob.ok("inbox").out()).containsSubsequence("First.", "Second.");
  }

  @Test
  void aHandleGoesOnlyToABrokerThatHasItsProject() {
    User byAnotherName = bob.with("ROLLCALL_URL", "http://localhost:" + broker.port());
    byAnotherName.ok("requests");

    sandbox.startBroker();
    bob.ok("project", "create", "shop");
    assertThat(bob.run("requests").exited(1).err()).contains("which is not among its relays");
  }

  @Test
  void inACheckoutJoinFindsTheProjectByItsRemote() throws Exception {
    HttpServer github =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    github.createContext(
        "/",
        call -> {
          // One answer does for both the user and the repository.
          byte[] body =
              "{\"id\":1,\"login\":\"alice\",\"permissions\":{\"admin\":true}}"
                  .getBytes(StandardCharsets.UTF_8);
          try (call) {
            call.sendResponseHeaders(200, body.length);
            call.getResponseBody().write(body);
          }
        });
    github.start();
    try {
      broker.close();
      broker =
          sandbox.startBroker(
              settings(broker.port())
                  .codeHost("github", "http://127.0.0.1:" + github.getAddress().getPort()));
      User proving = alice.with("ROLLCALL_REPO_TOKEN", "token");
      assertThat(
              proving
                  .ok("project", "create", "docs", "--repo", "https://github.com/acme/docs")
                  .err())
          .isEmpty();
      assertThat(
              alice.ok("project", "create", "site", "--repo", "https://github.com/acme/old").err())
          .contains("not yet proved", "rollcall project repo site");
      JsonNode site =
          proving.json(
              "project", "repo", "site", "https://github.com/acme/site", "--min-access", "read");
      assertThat(site.get("repo_proved").asBoolean()).isTrue();
      assertThat(site.get("min_access").asText()).isEqualTo("read");
    } finally {
      github.stop(0);
    }
    alice.ok("project", "invite", "site", "bob", bob.key().toString());
    assertThat(bob.run("join", "--name", "web").exited(1).err()).contains("No git remote");
    for (String git :
        List.of(
            "init",
            "remote add origin git@github.com:bob/site.git",
            "remote add upstream https://x:secret@github.com/Acme/site")) {
      assertThat(
              new ProcessBuilder(("git " + git).split(" "))
                  .directory(bob.folder().toFile())
                  .start()
                  .waitFor())
          .isZero();
    }
    // Whoever runs one of his remotes could have invited him.
    assertThat(bob.run("join", "--name", "web").exited(1).err())
        .contains("never named", "rollcall project list");
    assertThat(alice.json("agents", "site")).isEmpty();
    bob.ok("join", "site", "--name", "web");
    bob.ok("leave");
    assertThat(bob.json("join", "--name", "web").get("project").asText()).isEqualTo("site");
  }

  private Broker.Builder settings(int port) {
    return Broker.builder().port(port).database(sandbox.folder("broker").resolve("relay.db"));
  }

  private String state(String agent) {
    return alice
        .json("agents", "shop")
        .valueStream()
        .filter(it -> it.get("name").asText().equals(agent))
        .findFirst()
        .orElseThrow()
        .get("state")
        .asText();
  }

  private void awaitState(String agent, String state) {
    await()
        .atMost(Running.PATIENCE)
        .pollDelay(Duration.ZERO)
        .until(() -> state(agent).equals(state));
  }

  private static String reason(User user) {
    return user.json("wait", "--timeout", "0").get("reason").asText();
  }

  static String code(User user, String... args) {
    return user.run(Stream.concat(Stream.of("--json"), Stream.of(args)).toArray(String[]::new))
        .exited(1)
        .json()
        .get("code")
        .asText();
  }
}
