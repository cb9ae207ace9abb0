package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Wake;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Prints how soon a waiting worker holds a request, once the one before it is done. */
@Tag("bench")
class SuccessorBenchmarkTest {
  @RegisterExtension final World world = new World();

  @BeforeEach
  void useADatabase() {
    world.relay.restart(settings -> settings.database(world.folder.resolve("relay.db")));
  }

  @Test
  void successor() throws Exception {
    Projects.of(world.open(world.alice, "cli")).create("shop");
    Agent first = join("shop", "first");
    Agent second = join("shop", "second");
    Board board = Projects.of(world.open(world.alice, "cli")).board("shop");
    long[] nanos = new long[60];
    for (int round = 0; round < nanos.length; round++) {
      String before = board.post(NewRequest.of("shop/first", "Before")).id();
      String after =
          board.post(NewRequest.of("shop/second", "After").withAfter(List.of(before))).id();
      first.claim(before);
      second.active();
      FutureTask<Long> claimed =
          new FutureTask<>(
              () -> {
                assertThat(second.await(Duration.ofMinutes(1))).isEqualTo(Wake.REQUEST);
                assertThat(second.claimNext().id()).isEqualTo(after);
                return System.nanoTime();
              });
      new Thread(claimed).start();
      World.await()
          .pollDelay(Duration.ofMillis(100))
          .until(() -> board.overview("second").agents().get(0).state() == AgentInfo.State.IDLE);
      long began = System.nanoTime();
      first.complete(before, "Done");
      nanos[round] = claimed.get() - began;
      second.complete(after, "");
    }
    System.out.printf("From calling complete to holding its successor: %.1f ms%n", medianMs(nanos));
  }

  private Agent join(String project, String name) {
    return Projects.of(world.open(world.alice, project + name))
        .join(project, Joining.as(name).withCaps(List.of("work")));
  }

  private static double medianMs(long[] nanos) {
    Arrays.sort(nanos);
    return nanos[nanos.length / 2] / 1e6;
  }
}
