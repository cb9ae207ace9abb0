package dev.rollcall.tools.relay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What shells and users' machines do to a command. */
class ShellIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");

  @BeforeEach
  void pair() {
    sandbox.startBroker(
        Broker.builder().port(0).database(sandbox.folder("broker").resolve("relay.db")));
    alice.pairWith(bob);
  }

  @Test
  void mailThatCouldNotBePrintedStaysUnread() {
    String id = alice.json("send", "bob#cli", "precious").get("id").asText();
    String closedPipe = "exec 3> >(true); wait $!; ";
    assertThat(bob.shell(closedPipe + "rollcall inbox >&3")).isEqualTo(new Result(1, "", ""));
    assertThat(bob.shell(closedPipe + "rollcall listen >&3").exited(1).err()).hasLineCount(1);
    assertThat(bob.shell("rollcall inbox >/dev/full").exited(1).err()).contains("Cannot write");
    bob.shell("rollcall inbox >&-").exited(1);

    assertThat(bob.isListed("cli")).isFalse();
    assertThat(alice.json("status", id).get("status").asText()).isEqualTo("delivered");
    assertThat(bob.ok("inbox").out()).contains("precious");
  }

  @ParameterizedTest
  @ValueSource(strings = {"LANG=", "LC_ALL=C", "LANG=tr_TR.UTF-8"})
  void textAndOddPathsSurviveAnyLocale(String locale) {
    Result result =
        alice.shell(
            """
            set -e; export %s
            trap 'rm -r "$ROLLCALL_HOME"' EXIT
            export ROLLCALL_HOME="$PWD/Zoë's 100%% home? #1; [日本] \\$x"
            mkdir "$ROLLCALL_HOME"; cd "$ROLLCALL_HOME"
            rollcall send self#İ hi 2>/dev/null && exit 9
            rollcall send self#I 'Grüße 😀 *' >/dev/null
            rollcall inbox --as I
            test -f state.db
            """
                .formatted(locale));
    assertThat(result.exited(0).out()).endsWith("\n  Grüße 😀 *\n");
  }

  @Test
  void textThatTheLocaleCannotSpellIsRefusedRatherThanGarbled() {
    Result result = alice.shell("LC_ALL=xx_XX.ISO-8859-1 rollcall send self#box 'Grüße'");

    assertThat(result.exited(2).err()).contains("locale");
    assertThat(alice.json("history")).isEmpty();
  }

  @Test
  void manyCommandsAtOnceShareANewHomeAndPrintEachMessageOnce() {
    Result result =
        sandbox
            .user("carol")
            .shell(
                """
                for i in 1 2 3 4 5 6 7 8; do
                  { echo same | rollcall send self#box >/dev/null || echo failed >&2; } &
                done
                wait
                for i in 1 2 3; do rollcall inbox --as box --json >>mail & done
                wait; cat mail
                """);
    assertThat(result.err()).isEmpty();
    assertThat(result.jsonLines())
        .hasSize(8)
        .extracting(mail -> mail.get("id"))
        .doesNotHaveDuplicates();
  }

  @Test
  void twoReadersShareAnAddressAndOneMayLeave() {
    Running first = bob.listen("x", "--json");
    Running second = bob.listen("x", "--json");
    first.stop().exited(0);
    assertThat(bob.isListed("x")).isTrue();

    List<String> texts = IntStream.range(0, 10).mapToObj(i -> "number " + i).toList();
    try (Rollcall sender = Rollcall.builder().home(Home.from(alice.env())).open()) {
      texts.forEach(text -> sender.send("bob", text));
    }
    assertThat(second.awaitOut("number 9").stop().jsonLines())
        .extracting(mail -> mail.get("text").asText())
        .isEqualTo(texts);
    assertThat(bob.isListed("x")).isFalse();
  }
}
