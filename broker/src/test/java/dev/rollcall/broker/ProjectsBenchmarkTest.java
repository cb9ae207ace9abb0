package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Prints what a project's size costs. Each figure is the median of calls that alternate in size.
 */
@Tag("bench")
class ProjectsBenchmarkTest {
  private static final int ROUNDS = 600;

  @RegisterExtension final TestBroker small = new TestBroker();
  @RegisterExtension final TestBroker large = new TestBroker();
  private final Map<String, List<Double>> times = new TreeMap<>();

  private record Team(Shop shop, List<Shop.Agent> agents, List<String> requests) {
    static Team of(TestBroker broker, Path file, int size) {
      broker.settings.database(file);
      Shop shop = new Shop(broker).create("");
      List<Shop.Agent> agents =
          IntStream.range(0, size).mapToObj(i -> shop.join(shop.alice, "agent" + i)).toList();
      return new Team(
          shop,
          agents,
          IntStream.range(0, size * 10)
              .mapToObj(i -> agents.get(i % size).post("cap:work"))
              .toList());
    }
  }

  @Test
  void callsAndWakes(@TempDir Path folder) {
    List<Team> teams =
        List.of(
            Team.of(small, folder.resolve("small.db"), 100),
            Team.of(large, folder.resolve("large.db"), 1000));
    Random random = new Random(1);
    for (int round = 0; round < ROUNDS; round++) {
      for (Team team : teams) {
        Shop.Agent agent = team.agents.get(random.nextInt(team.agents.size()));
        String id = team.requests.get(random.nextInt(team.requests.size()));
        time("heartbeat", team, () -> agent.presence("active").expect(204));
        time("claim", team, () -> agent.move("claim", id).expect(200));
        time("release", team, () -> agent.move("release", id).expect(200));
        if (round % 20 == 0) {
          time("one agent's news", team, agent::news);
          wake(team, 1);
          wake(team, team.agents.size() - 1);
        }
      }
    }
    times.forEach(
        (name, ms) ->
            System.out.printf(
                "%-48s %7.2f ms%n", name, ms.stream().sorted().toList().get(ms.size() / 2)));
  }

  /** From the start of the post to the last waiter's reply. */
  private void wake(Team team, int count) {
    List<Shop.Agent> waiters = team.agents.subList(1, count + 1);
    long latest = team.shop.get("").get("seq").asLong();
    waiters.forEach(
        waiter -> waiter.wire().start("/api/wait", "{'as':'waiting','after':%d}", latest));
    Awaitility.await().until(() -> team.shop.stateOf(waiters.get(count - 1)).equals("idle"));
    team.shop.get("");
    time(
        count == 1 ? "post, until one waiter hears" : "post, until all have heard",
        team,
        () -> {
          team.agents.get(0).post("cap:work");
          waiters.forEach(waiter -> assertThat(waiter.wire().read().body()).contains("request"));
        });
    waiters.forEach(waiter -> waiter.wire().start("/api/presence", "{'status':'active'}"));
    waiters.forEach(waiter -> waiter.wire().read().expect(204));
  }

  private void time(String name, Team team, Runnable call) {
    long start = System.nanoTime();
    call.run();
    times
        .computeIfAbsent(
            "%s, %4d agents".formatted(name, team.agents.size()), absent -> new ArrayList<>())
        .add((System.nanoTime() - start) / 1e6);
  }
}
