package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.SixTasks;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's worker in worktrees, under a running controller and in real time. */
@Tag("soak")
class SixTasksIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void threeSeatsFinishAFeatureThoughOneIsKilled() throws IOException {
    Shop shop = new Shop(bob);
    User ann = sandbox.user("ann");
    shop.project().invite("ann", ann.key(), Member.Role.ADMIN);
    SixTasks tasks = new SixTasks(ann);
    tasks.prepare();
    String manual = Files.readString(Checkout.PROJECT.resolve("docs/swarm.md"));
    int start = manual.indexOf("#!/bin/sh");
    Files.writeString(
        ann.folder().resolve("shop/worker.sh"),
        manual
            .substring(start, manual.indexOf("```", start))
            .replace("$(field text | wc -w) words", "$(sh work.sh $(field text) it)"));
    ann.shell(
            """
        cd shop && chmod +x worker.sh
        rollcall swarm shop init --quota 3 --cap build --seat-memory 1MiB --worktree --raise-after 0s -- ./worker.sh""")
        .exited(0);

    // Posting just after a pass is the worst case.
    Running controller =
        ann.with(ControllerSettings.TICK_SECONDS, "5")
            .start("controller", "run", "--json")
            .awaitOut("\n");
    try {
      List<String> ids = new ArrayList<>();
      for (List<Integer> after : SixTasks.AFTER) {
        NewRequest task = NewRequest.of("cap:build", String.valueOf(ids.size() + 1));
        ids.add(
            shop.lead().board().post(task.withAfter(after.stream().map(ids::get).toList())).id());
      }
      await().atMost(PATIENCE).until(tasks::hasHung);
      tasks.killTheHungSeat();
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(500))
          .until(() -> shop.project().requests(WorkRequest.State.DONE).size() == ids.size());
      assertThat(ann.ok("swarm", "shop", "status").out()).contains("exit status 137");
    } finally {
      controller.stop();
      ann.ok("swarm", "shop", "stop");
    }

    tasks.check(shop.project());
    List<Event> events = SixTasks.events(shop.project());
    System.err.printf(
        "The first claim came after %d ms.%n",
        first(events, "request_claimed") - first(events, "request_posted"));
  }

  private static long first(List<Event> events, String type) {
    return events.stream()
        .filter(event -> event.type().equals(type))
        .findFirst()
        .orElseThrow()
        .ts();
  }
}
