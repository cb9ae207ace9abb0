package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.WorkRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random graphs, worked by racing agents over a faulty network, through crashes of both sides. */
class BoardPropertiesTest {
  private static final int REQUESTS = 14;

  @RegisterExtension final World world = new World();

  @ParameterizedTest
  @MethodSource("seeds")
  void nothingIsClaimedEarlyOrHeldTwice(long seed) {
    Random random = new Random(new java.util.SplittableRandom(seed).nextLong());
    Path database = world.folder.resolve("relay.db");
    world.relay.restart(settings -> settings.database(database));
    Projects lead = Projects.of(world.open(world.alice, "lead"));
    lead.create("shop");
    Board board = lead.board("shop");
    Map<String, List<String>> graph = new LinkedHashMap<>();
    for (int n = 0; n < REQUESTS; n++) {
      List<String> after =
          graph.keySet().stream().filter(earlier -> random.nextInt(5) == 0).toList();
      NewRequest request =
          NewRequest.of("cap:work", "Task " + n)
              .withAfter(after)
              .withPriority(Priority.values()[random.nextInt(3)]);
      graph.put(board.post(request).id(), after);
    }

    for (int round = 0;
        round < 60 && board.requests(WorkRequest.State.DONE).size() < REQUESTS;
        round++) {
      List<CompletableFuture<Void>> racing = new ArrayList<>();
      for (String name : List.of("a", "b", "c")) {
        long own = random.nextLong();
        racing.add(
            CompletableFuture.runAsync(
                () -> work(name, own, graph), task -> new Thread(task).start()));
      }
      board.requests(WorkRequest.State.CLAIMED).forEach(held -> reassignUnlessDone(board, held));
      racing.forEach(CompletableFuture::join);
      if (random.nextInt(3) == 0) {
        world.relay.restart(settings -> settings.database(database));
      }
      if (random.nextInt(3) == 0) {
        world.clock.advance(Duration.ofMinutes(31));
      }
      board.requests(WorkRequest.State.OPEN).forEach(open -> board.reassign(open.id(), null));
    }

    assertThat(board.requests(WorkRequest.State.DONE)).hasSize(REQUESTS);
    checkLog(lead.named("shop"), graph);
  }

  static LongStream seeds() {
    return LongStream.range(0, Integer.getInteger("seeds", 1));
  }

  /** One process's life, which may end at any step. */
  private void work(String name, long seed, Map<String, List<String>> graph) {
    Random random = new Random(seed);
    FaultyNetwork network = new FaultyNetwork(seed, event -> {});
    try (Rollcall process = world.builder(world.alice, name).transport(network::around).open()) {
      Agent agent = Projects.of(process).join("shop", Joining.as(name).withCaps(List.of("work")));
      network.faultRate = 0.03;
      for (int n = 0; n < 3; n++) {
        WorkRequest held =
            random.nextInt(4) > 0
                ? agent.claimNext()
                : agent.claim(List.copyOf(graph.keySet()).get(random.nextInt(REQUESTS)));
        assertThat(held.inputs())
            .extracting(WorkRequest.Input::result)
            .containsExactlyInAnyOrderElementsOf(
                graph.get(held.id()).stream().map(id -> "result of " + id).toList());
        switch (random.nextInt(8)) {
          case 0 -> network.cut = true;
          case 1 -> agent.release(held.id(), "Not me");
          default -> agent.complete(held.id(), "result of " + held.id());
        }
      }
    } catch (RollcallException e) {
      assertThat(e.code())
          .as(e.getMessage())
          .isIn(
              ErrorCode.RELAY_UNREACHABLE,
              ErrorCode.NOTHING_OPEN,
              ErrorCode.REQUEST_BLOCKED,
              ErrorCode.ALREADY_CLAIMED,
              ErrorCode.REQUEST_CLOSED,
              ErrorCode.CLAIM_LOST);
    }
  }

  private static void reassignUnlessDone(Board board, WorkRequest request) {
    try {
      board.reassign(request.id(), null);
    } catch (RollcallException e) {
      assertThat(e.code()).isEqualTo(ErrorCode.REQUEST_CLOSED);
    }
  }

  private static void checkLog(Project project, Map<String, List<String>> graph) {
    Map<String, String> holders = new HashMap<>();
    Set<String> done = new HashSet<>();
    project.events(
        null,
        event -> {
          switch (event.type()) {
            case "request_claimed" -> {
              assertThat(graph.get(event.request()))
                  .as("what %s comes after", event)
                  .isSubsetOf(done);
              assertThat(holders.put(event.request(), event.agent()))
                  .as("holder before %s", event)
                  .isNull();
            }
            case "request_done" -> {
              assertThat(holders.get(event.request())).isEqualTo(event.agent());
              assertThat(done.add(event.request())).as("%s is the first", event).isTrue();
            }
            case "request_released", "claim_lapsed", "request_reassigned" ->
                holders.remove(event.request());
            default -> {}
          }
        });
    assertThat(done).isEqualTo(graph.keySet());
  }
}
