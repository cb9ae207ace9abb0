package dev.rollcall.tools.mcp;

import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What only the agent can tell a swarm's controller. Its host's hooks tell the rest. */
final class SwarmTools {
  private static final long LOOK_AGAIN_MS = 60_000;

  private final InstantSource clock;
  private final Consumer<Tool> adder;
  private boolean offered;
  private @Nullable String lookedIn;
  private long lookedAt;

  SwarmTools(InstantSource clock, Consumer<Tool> adder) {
    this.clock = clock;
    this.adder = adder;
  }

  /** It keeps claims too, so it is of use without a swarm. */
  static Tool declareWait() {
    return new Tool(
            "declare_wait",
            "Keep your claims and your seat while you wait for something outside, such as a build.",
            List.of(
                Tool.Parameter.required("minutes", "0 ends it").ofType("integer"),
                Tool.Parameter.optional("cleanup", "For a clean-up that you owe")
                    .ofType("boolean")),
            SwarmTools::declare)
        .that(Tool.Effect.CHANGES_AGENT);
  }

  /** Adds what is of use only in a swarm. */
  synchronized void offer() {
    offered = true;
    adder.accept(
        new Tool(
            "report_bottleneck",
            "Tell the swarm what holds the team up.",
            List.of(Tool.Parameter.required("name", "The same few words each time")),
            SwarmTools::reportBottleneck));
  }

  synchronized void offerIfInASwarm(Conversation conversation) {
    if (offered) {
      return;
    }
    try {
      String project = conversation.presence().agent().joined().map(Joined::project).orElse(null);
      if (project != null
          && (!project.equals(lookedIn) || clock.millis() - lookedAt >= LOOK_AGAIN_MS)) {
        lookedIn = project;
        lookedAt = clock.millis();
        Swarms.of(conversation.client()).named(project).record();
        offer();
      }
    } catch (RollcallException noSwarmOrNoAnswer) {
      // A later call looks again.
    }
  }

  private static String declare(Conversation conversation, Call call) {
    ProjectTools.joinedAs(conversation);
    Duration time = Duration.ofMinutes(call.requiredCount("minutes"));
    Swarms.of(conversation.client())
        .report(call.flag("cleanup") ? Activity.cleanup(time) : Activity.waiting(time));
    return time.isZero()
        ? "Ended."
        : "Declared for "
            + time.toMinutes()
            + " min. Your claims are kept meanwhile. Its end does not wake you.";
  }

  private static String reportBottleneck(Conversation conversation, Call call) {
    Swarm swarm =
        Swarms.of(conversation.client()).named(ProjectTools.joinedAs(conversation).project());
    Snapshot.Bottleneck run = swarm.reportBottleneck(call.text("name"));
    return "Noted. It was first reported " + Units.ago(run.latestAt() - run.firstAt()) + ".";
  }
}
