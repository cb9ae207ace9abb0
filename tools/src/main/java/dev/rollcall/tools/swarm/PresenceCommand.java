package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.time.Duration;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "presence",
    header = "Report what this session's agent is doing.",
    description = "Hooks do this for the hosts that Rollcall knows. Any other program can by hand.",
    subcommands = {
      PresenceCommand.Active.class,
      PresenceCommand.Idle.class,
      PresenceCommand.Input.class,
      PresenceCommand.Waiting.class,
      PresenceCommand.Cleanup.class
    },
    footer = {
      "  rollcall presence active",
      "  rollcall presence input 'Run the migration?'",
      "  rollcall presence waiting 45m",
      "  rollcall presence idle"
    })
public final class PresenceCommand {
  @Command(name = "active", header = "A turn has started.")
  static final class Active implements Action {
    @Override
    public int run(Context context) {
      return report(context, Activity.active());
    }
  }

  @Command(name = "idle", header = "The turn has finished.")
  static final class Idle implements Action {
    @Override
    public int run(Context context) {
      return report(context, Activity.idle());
    }
  }

  @Command(name = "input", header = "A person has to answer a prompt.")
  static final class Input implements Action {
    @Parameters(paramLabel = "PROMPT", description = "What is asked. Members can read it.")
    private String prompt;

    @Override
    public int run(Context context) {
      return report(context, Activity.input(prompt));
    }
  }

  @Command(name = "waiting", header = "Waiting for something else: do not nudge or retire.")
  static final class Waiting implements Action {
    @Parameters(paramLabel = "DURATION", description = "At most 24h; 0 ends the wait.")
    private Duration duration;

    @Override
    public int run(Context context) {
      return report(context, Activity.waiting(duration));
    }
  }

  @Command(name = "cleanup", header = "A clean-up is still owed: do not nudge or retire.")
  static final class Cleanup implements Action {
    @Parameters(paramLabel = "DURATION", description = "At most 24h; 0 when it is done.")
    private Duration duration;

    @Override
    public int run(Context context) {
      return report(context, Activity.cleanup(duration));
    }
  }

  private static int report(Context context, Activity activity) {
    try (Rollcall client = context.client().open()) {
      Swarms.of(client).report(activity);
    }
    context.print(Map.of("presence", activity.kind()), "");
    return Exit.OK;
  }
}
