package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A seat does what members ask, so it must have no more rights than they do. */
class SeatPrivilegesTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private Team team;

  @BeforeEach
  void setUp() {
    sandbox.startBroker();
    team = new Team(sandbox);
    team.init(team.admin, "--quota 1");
    team.post(1);
    team.tickAfter(0);
  }

  @AfterEach
  void endSeats() throws InterruptedException {
    Team.endSeats(team.admin);
  }

  @Test
  void aSeatWorksForItsAdminWithoutTheirMailPeersOrRights() {
    User carol = sandbox.user("carol");
    team.admin.pairWith(carol);
    carol.ok("send", "alice#cli", "A private word");
    team.admin.ok("inbox");
    String request = team.admin.as("boss").json("request", "@alice", "Yours").path("id").asText();
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
    User seat = team.seat("seat-1");

    seat.ok("claim", request);
    seat.ok("complete", request, "Done");
    assertThat(team.admin.as("boss").ok("inbox").out()).contains("Done");
    assertThat(seat.ok("history").out()).doesNotContain("private");
    assertThat(Team.failure(seat, "send", "carol", "As alice")).isEqualTo("UNKNOWN_PEER");
    String key = SigningKey.generate().pubkey().toString();
    for (String line :
        List.of(
            "project invite web eve " + key + " --admin",
            "project remove web alice",
            "project delete web --yes",
            "bot create web more",
            "swarm web quota 1000",
            "swarm web init --quota 1 -- true")) {
      assertThat(Team.failure(seat, line.split(" "))).as(line).isEqualTo("NOT_ALLOWED");
    }
  }

  @Test
  void aSeatAsksItsOwnersPersonAndCannotAnswer() {
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
    User seat = team.seat("seat-1");
    Running asking = seat.start("ask", "human", "May I?");
    Correspondent.eventually(
        () ->
            assertThat(team.admin.json("attention").findValuesAsText("from"))
                .containsExactly("web/seat-1"));
    String id = team.admin.json("attention").get(0).get("id").asText();

    assertThat(Team.failure(seat, "answer", id, "Yes")).isEqualTo("NOT_A_PERSON");
    team.admin.ok("answer", id, "No");
    assertThat(asking.finish().out()).isEqualTo("No\n");

    String token = team.admin.json("bot", "create", "web", "ci").get("token").asText();
    User bot = sandbox.user("ci").with("ROLLCALL_BOT_TOKEN", token);
    assertThat(Team.failure(bot, "ask", "human", "Anyone?")).isEqualTo("NOT_A_PERSON");
    assertThat(Team.failure(bot, "answer", id, "Yes")).isEqualTo("NOT_A_PERSON");
  }

  @Test
  void aSeatInheritsNoToken() throws IOException {
    Path seen = team.admin.folder().resolve("seen");
    team.admin.ok(
        "swarm",
        "web",
        "init",
        "--quota",
        "1",
        "--cap",
        "build",
        "--seat-memory",
        "1MiB",
        "--",
        "sh",
        "-c",
        "env > draft; mv draft seen");
    team.tickAfter(0);
    sandbox.clock().advance(Duration.ofMinutes(2));
    Team.tick(team.admin.with("ROLLCALL_REPO_TOKEN", "ghp_secret").with("MODEL_KEY", "needed"));

    Awaitility.await().until(() -> Files.exists(seen));
    assertThat(Files.readString(seen))
        .contains("MODEL_KEY=needed")
        .doesNotContain("ghp_secret", "ROLLCALL_URL");
  }

  @Test
  void aRevokedBotStaysOutAndTheNextSeatGetsANewOne() {
    team.init(team.admin, "--quota 1");
    team.tickAfter(0);
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
    User before = team.seat("seat-1");
    List<String> first = bots();
    assertThat(first).hasSize(1);

    team.admin.ok("swarm", "web", "stop");
    team.admin.ok("bot", "revoke", "web", first.get(0));
    team.admin.ok("swarm", "web", "resume");
    team.tickAfter(0);
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1");

    team.seat("seat-1").ok("requests");
    before.as("other").run("join", "web", "--name", "back").exited(1);
    assertThat(bots()).hasSize(1).doesNotContainAnyElementsOf(first);
    team.admin.ok("swarm", "web", "stop");
    team.admin.ok("swarm", "web", "forget");
    assertThat(bots()).isEmpty();
    team.init(team.admin, "--quota 1");
  }

  private List<String> bots() {
    JsonNode members = team.admin.json("project", "members", "web");
    return members
        .valueStream()
        .filter(member -> member.path("role").asText().equals("bot"))
        .map(member -> member.path("name").asText())
        .toList();
  }
}
