package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.hosts.MockModel.Call;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.SixTasks;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Claude Code as a lead, and as three seats in worktrees. Each side has a model of its own. */
@Tag("hosts")
class SixTasksHostsIT {
  private static final String WAKE = "Call Rollcall's receive_messages";
  private static final int TASKS = SixTasks.AFTER.size();

  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void aLeadGetsEveryResultThoughASeatIsKilled() throws IOException {
    Shop shop = new Shop(bob);
    User ann = sandbox.user("ann");
    shop.project().invite("ann", ann.key(), Member.Role.ADMIN);
    SixTasks tasks = new SixTasks(ann);
    try (Desk lead = new Desk(RealHost.CLAUDE, ann.as("planner"));
        MockModel seats = new MockModel()) {
      tasks.prepare();
      teach(lead.model, seats);
      User controller = lead.user.as(null).with("ANTHROPIC_BASE_URL", seats.url());
      controller.shell("cd shop\n" + ClaudeSeats.init(3)).exited(0);
      Files.writeString(lead.project().resolve("plan.sh"), plan());
      lead.user.ok("join", "shop", "--name", "planner");
      lead.open(lead.host.start + " --allowedTools 'Bash(sh plan.sh)' 'Bash(rollcall reassign:*)'");
      lead.prompt("Plan the feature");
      until(() -> shop.project().requests(null).size() == TASKS, lead.model);
      try {
        // No later pass runs, so it is the lead that takes the killed seat's task back.
        controller.ok("swarm", "tick");
        controller.ok("swarm", "tick");
        until(tasks::hasHung, seats);
        tasks.killTheHungSeat();
        assertThat(ann.ok("swarm", "shop", "status").out()).contains("exit status 137");
        until(() -> shop.project().requests(WorkRequest.State.DONE).size() == TASKS, lead.model);
        for (WorkRequest task : shop.project().requests(WorkRequest.State.DONE)) {
          lead.awaitHeard(task.result().lines().reduce((above, last) -> last).orElseThrow());
        }
      } finally {
        ann.ok("swarm", "shop", "stop");
      }

      tasks.check(shop.project());
      assertThat(SixTasks.events(shop.project()))
          .extracting(Event::type)
          .containsOnlyOnce("request_reassigned");
      System.err.printf("Wakes: %d of seats, %d of the lead.%n", wakes(seats), wakes(lead.model));
      // The killed seat's task is offered twice, and the lead is told once of its silence.
      assertThat(wakes(seats)).isBetween(1L, TASKS + 1L);
      assertThat(wakes(lead.model)).isBetween(1L, TASKS + 1L);
    }
  }

  private static void teach(MockModel lead, MockModel seats) {
    lead.on("Plan the feature", prompt -> RealHost.CLAUDE.shell("sh plan.sh"));
    lead.on(
        "gone silent while it holds your request (\\w{8})",
        notice -> RealHost.CLAUDE.shell("rollcall reassign " + notice.group(1)));
    lead.on(WAKE, notice -> new Call("receive_messages", Map.of()));

    seats.on(
        "You hold.*?Request (\\w{8}).*?\\| Task (\\d)",
        held -> RealHost.CLAUDE.shell("sh work.sh " + held.group(2) + " " + held.group(1)));
    seats.on(
        "Built (\\w{8})",
        built ->
            new Call("complete_request", Map.of("id", built.group(1), "result", MockModel.RESULT)));
    seats.on(
        "claim_request: (\\w{8})", open -> new Call("claim_request", Map.of("id", open.group(1))));
    seats.on("ALREADY_CLAIMED", beaten -> new Call("receive_messages", Map.of()));
    seats.on(WAKE, notice -> new Call("receive_messages", Map.of()));
  }

  private static String plan() {
    StringBuilder script = new StringBuilder("set -e\n");
    for (int task = 0; task < TASKS; task++) {
      String after =
          SixTasks.AFTER.get(task).stream()
              .map(earlier -> " --after $id" + earlier)
              .collect(Collectors.joining());
      script.append(
          "id%d=$(rollcall request cap:build 'Task %d' --json%s | jq -r .id)\n"
              .formatted(task, task + 1, after));
    }
    return script.toString();
  }

  /** Turns that a notice began. One that rides on a tool's result costs no call. */
  private static long wakes(MockModel model) {
    return model.heard().stream()
        .filter(news -> news.contains(WAKE) && !news.contains("tool_result"))
        .count();
  }

  private static void until(Callable<Boolean> condition, MockModel model) {
    try {
      await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(500)).until(condition);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(model.transcript(), e);
    }
  }
}
