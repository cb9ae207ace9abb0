package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Prints how long a pass takes against a broker on a SQLite file. */
@Tag("bench")
class PassBenchmarkIT {
  private static final Duration HALF_WAY = Duration.ofSeconds(555);

  @RegisterExtension final Sandbox warm = Sandbox.inProcess();
  @RegisterExtension final Sandbox cold = Sandbox.processes();
  private final Map<String, List<Long>> times = new LinkedHashMap<>();

  @Test
  void aThousandAgents() {
    passes(1000, 10);
  }

  @Test
  void tenThousandAgents() {
    passes(10_000, 2);
  }

  private void passes(int agents, int rounds) {
    for (int round = 0; round < rounds; round++) {
      Path database = warm.folder("broker").resolve(round + ".db");
      // The last pass then comes at the real time, at which a process can log in.
      warm.clock().advance(HALF_WAY.multipliedBy(-2));
      try (Broker broker = warm.startBroker(Broker.builder().port(0).database(database))) {
        Team team = new Team(warm);
        team.init(team.admin, "--quota 0");
        try (Rollcall client = team.open(team.admin)) {
          Throng.join(client, agents);
        }
        time("no action", team.admin, "nudge", 0);
        warm.clock().advance(HALF_WAY);
        time("nudges all", team.admin, "nudge", agents);
        warm.clock().advance(HALF_WAY);
        if (round % 2 == 0) {
          time("retires all", team.admin, "retire", agents);
        } else {
          cold.useRelay(broker.url());
          User process = cold.user("alice").with("ROLLCALL_HOME", team.admin.home().toString());
          process.ok("prepare");
          time("retires all, as a process", process, "retire", agents);
        }
      }
    }
    times.forEach(
        (pass, ms) ->
            System.out.printf(
                "%6d agents, %-26s median %5d ms of %s%n",
                agents, pass, ms.stream().sorted().toList().get(ms.size() / 2), ms));
  }

  private void time(String pass, User controller, String action, int expected) {
    long began = System.nanoTime();
    Result result = controller.ok("swarm", "tick", "--json");
    times
        .computeIfAbsent(pass, first -> new ArrayList<>())
        .add((System.nanoTime() - began) / 1_000_000);
    assertThat(Team.actions(result.json()))
        .filteredOn(it -> it.startsWith(action))
        .hasSize(expected);
  }
}
