package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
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
  abstract static class Report extends ClientAction {
    abstract Activity activity();

    @Override
    protected void run(Rollcall client, Context context) {
      Swarms.of(client).report(activity());
      context.print(Map.of("presence", activity().kind()), "");
    }
  }

  @Command(name = "active", header = "A turn has started.")
  static final class Active extends Report {
    @Override
    Activity activity() {
      return Activity.active();
    }
  }

  @Command(name = "idle", header = "The turn has finished.")
  static final class Idle extends Report {
    @Override
    Activity activity() {
      return Activity.idle();
    }
  }

  @Command(name = "input", header = "A person has to answer a prompt.")
  static final class Input extends Report {
    @Parameters(paramLabel = "PROMPT", description = "What is asked. Members can read it.")
    private String prompt;

    @Override
    Activity activity() {
      return Activity.input(prompt);
    }
  }

  @Command(name = "waiting", header = "Waiting for something else: do not nudge or retire.")
  static final class Waiting extends Report {
    @Parameters(paramLabel = "DURATION", description = "At most 24h; 0 ends the wait.")
    private Duration duration;

    @Override
    Activity activity() {
      return Activity.waiting(duration);
    }
  }

  @Command(name = "cleanup", header = "A clean-up is still owed: do not nudge or retire.")
  static final class Cleanup extends Report {
    @Parameters(paramLabel = "DURATION", description = "At most 24h; 0 when it is done.")
    private Duration duration;

    @Override
    Activity activity() {
      return Activity.cleanup(duration);
    }
  }
}
