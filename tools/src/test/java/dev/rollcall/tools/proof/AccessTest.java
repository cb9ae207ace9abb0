package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Home;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An invite for each person, as operator, inviter and newcomer meet it. */
class AccessTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private final User server = user("server");
  private final User alice = user("alice-at-home");
  private final User bob = user("bob-at-home");
  private String url;

  @BeforeEach
  void letAliceIn() {
    Running broker = server.start("broker", "--json", "--listen", "127.0.0.1:0").awaitOut("}");
    int port = Json.parse(broker.out()).get("port").asInt();
    url = "http://127.0.0.1:" + port;
    // A name for other machines has the broker ask for its token.
    server.ok("invite", "--url", "https://relay.example");
    alice.ok("init", invite(server, "--for", "alice", "--url", url));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTeammateNeedsTwoCommandsAndLeavesWithOne(boolean sealed) {
    alice.ok(("project create shop" + (sealed ? "" : " --readable")).split(" "));
    alice.ok("join", "shop", "--name", "lead");
    alice.ok("request", "cap:review", "Review the cart");
    String line = invite(alice, "--for", "bob", "--project", "shop");

    assertThat(bob.ok("init", line).out()).contains("as bob", "rollcall join shop");
    bob.ok("join", "shop", "--name", "reviewer", "--cap", "review");

    assertThat(bob.ok("requests").out()).contains("Review the cart");
    bob.ok("init", line);
    assertThat(failure(user("thief"), "init", line)).isEqualTo("INVITE_USED");
    assertThat(server.json("access", "list").findValuesAsText("by"))
        .containsExactly("operator", "alice");
    assertThat(alice.json("access", "list").findValuesAsText("name")).containsExactly("bob");

    alice.ok("project", "remove", "shop", "bob");
    assertThat(bob.run("discover").exited(1).err()).contains("revoked", "rollcall init");
  }

  @Test
  void aDamagedOrExpiredLineChangesNothing() {
    alice.ok("project", "create", "shop");
    String line = invite(alice, "--for", "bob", "--project", "shop");
    String damaged =
        line.substring(0, 90) + (line.charAt(90) == 'A' ? 'B' : 'A') + line.substring(91);

    assertThat(failure(bob, "init", damaged)).isEqualTo("BAD_INVITE");
    assertThat(failure(bob, "init", line, "--name", "a/b")).isEqualTo("BAD_NAME");
    sandbox.clock().advance(Duration.ofDays(7).plusMillis(1));
    assertThat(failure(bob, "init", line)).isEqualTo("INVITE_EXPIRED");

    assertThat(Home.at(bob.home()).relays()).containsExactly(Invite.to(RelayUrl.LOCAL));
    assertThat(alice.json("project", "members", "shop")).hasSize(1);
  }

  @Test
  void aRevokedLineLetsNobodyIntoItsProjectWhoHasAnotherWayToTheRelay() {
    bob.ok("init", invite(alice, "--for", "bob"));
    alice.ok("project", "create", "shop");
    Line astray = Line.parse(invite(alice, "--for", "carol", "--project", "shop"));
    alice.ok("access", "revoke", "carol");

    Line withBobsToken = astray.withRelay(Home.at(bob.home()).relays().get(0));
    assertThat(failure(bob, "init", withBobsToken.encode())).isEqualTo("INVITE_USED");
    assertThat(alice.json("project", "members", "shop")).hasSize(1);
  }

  @Test
  void revokingNamesTheProjectsAndANewLineLetsTheSameHomeBackIn() {
    alice.ok("project", "create", "shop");
    bob.ok("init", invite(alice, "--for", "bob", "--project", "shop"));
    bob.ok("join", "shop", "--name", "reviewer");

    assertThat(server.ok("access", "revoke", "bob").out()).contains("still a member of shop");

    assertThat(failure(bob, "discover")).isEqualTo("BAD_ACCESS_TOKEN");
    bob.run("request", "cap:review", "More").exited(1);
    bob.ok("init", invite(alice, "--for", "bob"));
    bob.ok("join", "shop", "--name", "reviewer");
  }

  @Test
  void leavingOneProjectCostsNeitherAnotherNorAnEarlierWayIn() {
    User carol = user("carol");
    carol.ok("init", invite(server, "--url", url));
    for (String project : List.of("shop", "site")) {
      alice.ok("project", "create", project);
      bob.ok("init", invite(alice, "--for", "bob", "--project", project));
    }
    carol.ok("init", invite(alice, "--for", "carol", "--project", "shop"));

    alice.ok("project", "remove", "shop", "bob");
    alice.ok("project", "remove", "shop", "carol");

    bob.ok("join", "site", "--name", "api");
    carol.ok("discover");
  }

  @Test
  void theOperatorSeesFreesAndDeletesWhatOthersHold() {
    alice.ok("project", "create", "shop");
    alice.ok("send", "self#away", "waiting");

    assertThat(failure(alice, "access", "usage")).isEqualTo("NOT_ALLOWED");
    assertThat(server.json("access", "usage").at("/0/mail_bytes").asLong()).isPositive();
    server.ok("access", "free", "alice", "--yes");
    server.ok("project", "delete", "shop", "--yes");

    assertThat(server.json("access", "usage")).isEmpty();
  }

  @Test
  void theUrlIsTheKnownOneAndNoLineHoldsItsMakersToken() {
    Line line = Line.parse(invite(server, "--for", "bob"));

    assertThat(line.relay().url()).hasToString("https://relay.example");
    assertThat(Invite.parse(invite(server, "--rotate")).url()).isEqualTo(line.relay().url());
    assertThat(Line.parse(invite(alice, "--for", "bob")).relay().token())
        .isNotEqualTo(Home.at(alice.home()).relays().get(0).token());
    assertThat(alice.run("invite").exited(2).err()).contains("--for");
  }

  private User user(String name) {
    return sandbox.user(name).with("ROLLCALL_URL", null);
  }

  private static String invite(User inviter, String... options) {
    String[] command =
        Stream.concat(Stream.of("invite"), Stream.of(options)).toArray(String[]::new);
    return inviter.json(command).get("invite").asText();
  }

  private static String failure(User user, String... command) {
    Result result =
        user.run(Stream.concat(Stream.of("--json"), Stream.of(command)).toArray(String[]::new));
    return result.exited(1).json().get("code").asText();
  }
}
