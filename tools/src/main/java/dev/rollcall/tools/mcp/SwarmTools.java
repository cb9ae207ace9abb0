package dev.rollcall.tools.mcp;

import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import java.time.Duration;
import java.util.List;

/** What only the agent can tell a swarm's controller. Its host's hooks tell the rest. */
final class SwarmTools {
  private SwarmTools() {}

  static List<Tool> all() {
    return List.of(
        new Tool(
                "declare_wait",
                "Keep your project's swarm from nudging or retiring you while you wait for something"
                    + " outside it, such as a build. Not for waiting for messages or work.",
                List.of(
                    Tool.Parameter.required("minutes", "At most 1440; 0 ends it.")
                        .ofType("integer"),
                    Tool.Parameter.optional("cleanup", "It is for a clean-up that you still owe.")
                        .ofType("boolean")),
                SwarmTools::declareWait)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool(
            "report_bottleneck",
            "Name what holds your project's team up. If reports name it for 2 minutes, the swarm's dispatcher is woken.",
            List.of(Tool.Parameter.required("name", "A few words, the same each time.")),
            SwarmTools::reportBottleneck));
  }

  private static String declareWait(Conversation conversation, Call call) {
    ProjectTools.joinedAs(conversation);
    Duration time = Duration.ofMinutes(call.requiredCount("minutes"));
    Swarms.of(conversation.client())
        .report(call.flag("cleanup") ? Activity.cleanup(time) : Activity.waiting(time));
    return time.isZero()
        ? "Ended."
        : "Declared for "
            + time.toMinutes()
            + " min. It does not renew your claims, and its end does not wake you.";
  }

  private static String reportBottleneck(Conversation conversation, Call call) {
    Swarm swarm =
        Swarms.of(conversation.client()).named(ProjectTools.joinedAs(conversation).project());
    Snapshot.Bottleneck run = swarm.reportBottleneck(call.text("name"));
    return "Noted. It was first reported " + Units.ago(run.latestAt() - run.firstAt()) + ".";
  }
}
