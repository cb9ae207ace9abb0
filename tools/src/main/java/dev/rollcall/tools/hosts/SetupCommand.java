package dev.rollcall.tools.hosts;

import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.hosts.common.Host;
import dev.rollcall.tools.hosts.settings.Change;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code install} and {@code uninstall}: plan every change, apply them, and say what they were. */
public abstract class SetupCommand implements Action {
  @Parameters(
      paramLabel = "HOST",
      converter = Hosts.Converter.class,
      description = "claude, codex, opencode or pi.")
  Host host;

  @Option(names = "--dry-run", description = "Show the changes, and make none.")
  boolean dryRun;

  /** {@code rollcall install}. */
  @Command(
      name = "install",
      header = "Set up an agent host to use Rollcall.",
      description =
          "Adds the MCP server, and what wakes the agent, to your own settings for the host."
              + " Everything else in them is kept. It is safe to run again.",
      footer = {"  rollcall install claude", "  rollcall install codex --dry-run"})
  public static final class Install extends SetupCommand {
    @Override
    public int run(Context context) throws IOException, InterruptedException {
      apply(host.install(context), "Already installed.", context);
      if (!dryRun) {
        context.note(host.nextStep());
      }
      return Exit.OK;
    }
  }

  /** {@code rollcall uninstall}. */
  @Command(
      name = "uninstall",
      header = "Take Rollcall out of an agent host's settings.",
      description = "Your key, peers and mail stay.",
      footer = "  rollcall uninstall claude")
  public static final class Uninstall extends SetupCommand {
    @Override
    public int run(Context context) throws IOException, InterruptedException {
      apply(host.uninstall(context), "Not installed.", context);
      return Exit.OK;
    }
  }

  record Shown(String file, List<String> changes) {}

  final void apply(List<Change> changes, String ifNone, Context context)
      throws IOException, InterruptedException {
    List<Shown> shown = new ArrayList<>();
    List<String> lines = new ArrayList<>();
    for (Change change : changes) {
      if (!dryRun) {
        change.step().apply();
      }
      shown.add(new Shown(change.file().toString(), change.details()));
      lines.add((dryRun ? "Would change " : "Changed ") + change.file());
      change.details().forEach(detail -> lines.add("  " + detail));
    }
    context.print(shown, changes.isEmpty() ? ifNone : String.join("\n", lines));
  }
}
