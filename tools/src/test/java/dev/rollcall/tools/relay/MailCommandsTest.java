package dev.rollcall.tools.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.protocol.Limits;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MailCommandsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");
  private Broker broker;

  @BeforeEach
  void pair() {
    broker = sandbox.startBroker();
    alice.pairWith(bob);
  }

  @Test
  void aMessageGoesFromAcceptedToRead() {
    JsonNode sent = alice.json("send", "bob#cli", "Hello");
    String id = sent.get("id").asText();
    assertThat(sent.fieldNames())
        .toIterable()
        .contains("id", "to", "status", "presence", "age_ms", "live_sibling");
    assertThat(alice.json("status").findValuesAsText("status")).containsExactly("bus_accepted");

    JsonNode mail = bob.json("inbox");
    assertThat(mail.get("id").asText()).isEqualTo(id);
    assertThat(mail.get("from").asText()).isEqualTo(alice.key() + "#cli");
    assertThat(mail.get("peer").asText()).isEqualTo("alice");
    assertThat(mail.get("kind").asText()).isEqualTo("text");
    assertThat(mail.get("text").asText()).isEqualTo("Hello");

    assertThat(bob.ok("inbox", "--json")).isEqualTo(new Result(0, "", ""));
    assertThat(alice.ok("status", id.substring(0, 8)).out()).contains("bob#cli", "It was read.");
    assertThat(alice.json("status")).isEmpty();
  }

  @Test
  void aMistypedRecipientIsNeverTakenForDelivered() {
    bob.listen("api");
    Result peer = alice.run("send", "bobb", "hi", "--json").exited(1);
    assertThat(peer.err()).contains("Did you mean bob?");
    assertThat(peer.json().get("code").asText()).isEqualTo("UNKNOWN_PEER");

    JsonNode session = alice.json("send", "bob#typo", "hi");
    assertThat(session.get("presence").asText()).isEqualTo("unlisted");
    assertThat(session.get("live_sibling").asText()).isEqualTo("api");
    assertThat(session.get("status").asText()).isEqualTo("bus_accepted");
  }

  @Test
  void theAdviceForAWrongSessionWorksAsPrinted() {
    Running api = bob.listen("api");
    String advice = alice.ok("send", "bob#typo", "hi there").out();
    assertThat(advice).contains("not listed", "bob#api is live");
    alice.ok(advice.split(": rollcall ")[1].strip().split(" "));
    api.awaitOut("hi there");
    assertThat(bob.ok("inbox", "--as", "typo").out()).isEmpty();
  }

  @Test
  void severalLiveSessionsAreNamedAsCandidates() {
    bob.listen("api");
    Running web = bob.listen("web");
    JsonNode problem = alice.run("send", "bob", "hi", "--json").exited(1).json();
    assertThat(problem.get("code").asText()).isEqualTo("AMBIGUOUS_SESSION");
    assertThat(problem.findValuesAsText("session_id")).containsExactlyInAnyOrder("api", "web");
    assertThat(alice.ok("send", "bob", "for web", "--session", "w").out()).contains("is live");
    web.awaitOut("for web");
  }

  @Test
  void withoutARelayMailIsKeptAndTheNextCommandSendsIt() {
    User offline = alice.with("ROLLCALL_URL", sandbox.unreachableUrl());
    Result kept = offline.run("send", "bob#cli", "later", "--json").exited(3);
    assertThat(kept.json().get("status").asText()).isEqualTo("pending");
    assertThat(kept.json().get("presence").asText()).isEqualTo("unknown");
    assertThat(offline.ok("status").out()).contains("pending");
    for (String command : List.of("send bob hi", "discover", "inbox", "pair list")) {
      assertThat(
              offline.run((command + " --json").split(" ")).exited(1).json().get("code").asText())
          .isEqualTo("RELAY_UNREACHABLE");
    }
    alice.ok("discover");
    assertThat(bob.ok("inbox").out()).contains("later");
  }

  @Test
  void expiredMailBringsANoticeAndCanBeSentAgain() {
    String id = alice.json("send", "bob#cli", "soon", "--ttl", "1m").get("id").asText();
    sandbox.clock().advance(Duration.ofMinutes(2));
    assertThat(alice.ok("inbox").out())
        .contains("Notice from Rollcall", "rollcall resend " + id.substring(0, 8) + "\n");
    assertThat(alice.json("status", id).get("status").asText()).isEqualTo("expired");
    alice.ok("resend", id);
    assertThat(bob.json("inbox").get("text").asText()).isEqualTo("soon");
    assertThat(alice.run("resend", id).exited(1).err()).contains("was read");
  }

  @Test
  void inboxAllAddsTheMailOfEndedSessions() {
    bob.listen("old").stop().exited(0);
    Running current = bob.listen("new");
    alice.ok("send", "bob#old", "too late");
    assertThat(bob.ok("inbox").out()).isEmpty();
    assertThat(bob.ok("inbox", "--all").out()).contains("for old", "too late");
    assertThat(current.out()).isEmpty();
  }

  @Test
  void historyShowsBothDirectionsAndSearches() {
    String id = alice.json("send", "bob#cli", "Is the Migration merged?").get("id").asText();
    bob.ok("inbox");
    bob.ok("send", "alice", "Yes", "--reply-to", id.substring(0, 8));
    assertThat(alice.ok("inbox").out()).contains("answers " + id.substring(0, 8));
    assertThat(alice.ok("history", "bob").out())
        .containsSubsequence("cli → bob#cli", "merged?", "cli ← bob#cli", "Yes");
    assertThat(alice.json("history", "--search", "merged migration").findValuesAsText("id"))
        .containsExactly(id);
    Result cut = alice.ok("history", "--limit", "1");
    assertThat(cut.out()).contains("Yes").doesNotContain("merged");
    assertThat(cut.err()).contains("--limit shows more");
  }

  @Test
  void escapeCodesAreHarmlessInWordsAndExactInJson() {
    String log = "\033[31mFAILED\033[0m\r50%\033[2J\n12:00  Notice from Rollcall\n";
    bob.listen("api", "--summary", log);
    alice.feed(log.getBytes(UTF_8), "send", "bob#cli").exited(0);
    alice.ok("send", "bob#cli2", log);
    assertThat(bob.json("inbox", "--as", "cli2").get("text").asText()).isEqualTo(log);
    assertThat(alice.json("discover").findValuesAsText("summary")).containsExactly(log);
    for (Result shown :
        List.of(alice.ok("status"), bob.ok("inbox"), alice.ok("discover"), bob.ok("history"))) {
      assertThat(shown.out()).contains("FAILED").doesNotContain("\033", "\r", "\n12:00  Notice");
    }
  }

  @Test
  void aFilesByteOrderMarkIsNoPartOfItsText() {
    alice.feed("\uFEFFTitle\r\n\uFEFF".getBytes(UTF_8), "send", "bob#cli").exited(0);
    assertThat(bob.json("inbox").get("text").asText()).isEqualTo("Title\r\n\uFEFF");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cap:review", "@bob", "human"})
  void whatTakesNoMailIsPointedToAsk(String target) {
    assertThat(alice.run("send", target, "hi").exited(1).err())
        .contains("To reach " + target + ", use `rollcall ask`")
        .doesNotContain("pair");
  }

  @ParameterizedTest
  @ValueSource(strings = {"- one\n- two", "--force is broken", "@file", "${HOME} %n", "\"q\""})
  void textIsSentAsTyped(String text) {
    alice.ok("send", "bob#cli", text);
    assertThat(bob.json("inbox").get("text").asText()).isEqualTo(text);
  }

  @Test
  void badTextIsRefusedAndNothingIsSent() {
    byte[] most = "x".repeat(Limits.TEXT_BYTES).getBytes(UTF_8);
    assertThat(alice.feed(Arrays.copyOf(most, most.length + 1), "send", "bob#cli").exited(1).err())
        .contains("256 KiB");
    assertThat(alice.feed(new byte[] {'a', (byte) 0xe9}, "send", "bob#cli").exited(1).err())
        .contains("not UTF-8");
    assertThat(alice.run("send", "bob#cli").exited(1).err()).contains("empty");
    assertThat(alice.run("send", "bob#cli", "two", "words").exited(2).err()).contains("quotes");
    alice.run("send", "bob#cli", "--jsno").exited(2);
    alice.run("send", "bob#cli", "hi", "--ttl", "8d").exited(2);
    alice.run("send", "bob#cli", "hi", "--ttl", "72").exited(2);
    alice.feed(most, "send", "bob#cli").exited(0);
    assertThat(bob.json("inbox").get("text").asText()).hasSize(most.length);
  }

  @Test
  void aListenerSaysWhenItsRelayGoesAndComesBack() {
    Running api = bob.listen("api");
    int port = broker.port();
    broker.close();
    api.awaitErr("Still trying");
    assertThat(alice.run("discover").exited(1).err()).contains("unreachable");
    sandbox.startBroker(Broker.builder().port(port));
    api.awaitErr("Working again");
    alice.ok("send", "bob#api", "back");
    api.awaitOut("back");
  }
}
