package dev.rollcall.tools.swarm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A swarm whose broker can neither read its words nor give it work. */
class SealedSwarmTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private Path database;
  private Broker broker;
  private Team team;

  @BeforeEach
  void setUp() {
    database = sandbox.folder("broker").resolve("relay.db");
    broker = sandbox.startBroker(Broker.builder().port(0).database(database));
    team = new Team(sandbox);
  }

  @AfterEach
  void endSeats() throws InterruptedException {
    Team.endSeats(team.admin);
  }

  @Test
  void promptsAndBottlenecksReachMembersAndNotTheBrokersFile() throws IOException {
    team.init(team.admin, "--quota 0 --dispatcher ada");
    User ada = team.managed("ada");
    plantWords(ada);

    assertThat(team.admin.ok("swarm", "web", "status").out()).contains("PLANTED prompt");
    assertThat(ada.ok("inbox").out()).contains("PLANTED bottleneck");
    assertThat(storedBytes()).contains("swarm_dispatch").doesNotContain("PLANTED");
  }

  @Test
  void aRequestThatTheBrokerAlteredLaunchesNoSeat() throws SQLException {
    team.init(team.admin, "--quota 2");
    team.post(1);
    team.admin.as("boss").ok("request", "cap:other", "Not for seats");
    broker.close();
    try (Connection stored = DriverManager.getConnection("jdbc:sqlite:" + database);
        Statement sql = stored.createStatement()) {
      sql.executeUpdate("UPDATE request SET target = 'cap:build'");
    }
    sandbox.startBroker(Broker.builder().port(broker.port()).database(database));

    team.tickAfter(0);
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
  }

  @Test
  void sealingDropsTheSwarmsWordsAndItsSeatsGoOn() throws IOException {
    team.admin.ok("project", "delete", "web", "--yes");
    team.admin.ok("project", "create", "web", "--readable");
    team.init(team.admin, "--quota 1 --dispatcher ada");
    team.post(1);
    plantWords(team.managed("ada"));
    User seat = team.seat("seat-1");

    team.admin.ok("project", "seal", "web", "--yes");
    assertThat(storedBytes()).doesNotContain("PLANTED");
    sandbox.startBroker(Broker.builder().port(broker.port()).database(database));
    team.tickAfter(0);

    User boss = team.admin.as("boss");
    String request = boss.json("request", "@alice", "Yours").path("id").asText();
    seat.ok("claim", request);
    seat.ok("complete", request, "By the seat");
    assertThat(boss.ok("inbox").out())
        .contains("By the seat")
        .doesNotContainIgnoringCase("not verified");
    assertThat(boss.json("requests", "--state", "done").findValuesAsText("result_member"))
        .singleElement()
        .asString()
        .startsWith("seats-");
  }

  private void plantWords(User agent) {
    agent.ok("presence", "input", "PLANTED prompt");
    team.admin.ok("swarm", "web", "report", "PLANTED bottleneck");
    team.tickAfter(0);
    assertThat(team.tickAfter(120)).contains("dispatch ada");
  }

  private String storedBytes() throws IOException {
    broker.close();
    return Files.readString(database, ISO_8859_1);
  }
}
