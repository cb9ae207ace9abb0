package dev.rollcall.tools.hosts;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.system.OperatingSystem;
import dev.rollcall.tools.system.RememberedJava;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code install} and {@code uninstall}: plan a host's changes, apply them, and say what they were.
 */
public abstract class InstallCommand implements Action {
  @Parameters(
      paramLabel = "HOST",
      arity = "0..*",
      completionCandidates = Hosts.Names.class,
      description = "${COMPLETION-CANDIDATES} (default: all that are here).")
  List<String> named = new ArrayList<>();

  @Option(names = "--dry-run", description = "Show the changes, and make none.")
  boolean dryRun;

  private final List<Shown> shown = new ArrayList<>();

  record Shown(String file, List<String> changes) {}

  /** {@code rollcall install}. */
  @Command(
      name = "install",
      header = "Set up agent hosts to use Rollcall.",
      description =
          "Adds the MCP server, and what wakes the agent, to your own settings for each host."
              + " Everything else in them is kept. It is safe to run again.",
      footer = {"  rollcall install", "  rollcall install codex --dry-run"})
  public static final class Install extends InstallCommand {
    @Override
    public int run(Context context) {
      OperatingSystem.current().requireUnix("Setting up a host");
      List<Host> hosts = named.isEmpty() ? Hosts.found(context) : namedHosts();
      if (hosts.isEmpty()) {
        throw ErrorCode.BAD_REQUEST.because(
            "No agent host was found on the PATH or in your home. Name one: "
                + new Hosts.Names()
                + ".");
      }
      if (!dryRun) {
        RememberedJava.save(context.env());
      }
      return visitAll(hosts, context);
    }

    @Override
    void visit(Host host, Context context) throws IOException, InterruptedException {
      if (!apply(host.install(context), context) && !context.json()) {
        context.print((named.size() == 1 ? "" : host.name() + ": ") + "Already installed.");
      }
      host.obstacles(context).forEach(obstacle -> context.note("rollcall: " + obstacle));
      if (!dryRun) {
        context.note(host.nextStep());
      }
    }
  }

  /** {@code rollcall uninstall}. */
  @Command(
      name = "uninstall",
      header = "Take Rollcall out of agent hosts' settings.",
      description = "Your key, peers and mail stay.",
      footer = "  rollcall uninstall claude")
  public static final class Uninstall extends InstallCommand {
    private boolean changed;

    @Override
    public int run(Context context) {
      int status = visitAll(named.isEmpty() ? Hosts.ALL : namedHosts(), context);
      if (status == Exit.OK && !changed && !context.json()) {
        context.print("Not installed.");
      }
      return status;
    }

    @Override
    void visit(Host host, Context context) throws IOException, InterruptedException {
      changed |= apply(host.uninstall(context), context);
    }
  }

  final List<Host> namedHosts() {
    return named.stream().map(Hosts::require).toList();
  }

  abstract void visit(Host host, Context context) throws IOException, InterruptedException;

  /** One host's bad file does not hold up the others. */
  final int visitAll(List<Host> hosts, Context context) {
    RollcallException failure = null;
    for (Host host : hosts) {
      try {
        visit(host, context);
      } catch (IOException | InterruptedException | RollcallException e) {
        if (failure != null) {
          context.note("rollcall: " + failure.getMessage());
        }
        failure = Failures.asProblem(e);
      }
    }
    if (failure != null) {
      return Failures.report(failure, context);
    }
    context.print(shown, "");
    return Exit.OK;
  }

  /** Returns whether there was anything to do. */
  final boolean apply(List<FileChange> changes, Context context)
      throws IOException, InterruptedException {
    requirePossible(changes);
    for (FileChange change : changes) {
      if (!dryRun) {
        change.step().apply();
      }
      shown.add(new Shown(change.file().toString(), change.details()));
      if (!context.json()) {
        context.print((dryRun ? "Would change " : "Changed ") + change.file() + details(change));
      }
    }
    return !changes.isEmpty();
  }

  private static void requirePossible(List<FileChange> changes) throws IOException {
    List<String> byHand = new ArrayList<>();
    for (FileChange change : changes) {
      if (!change.isPossible()) {
        boolean adds = change.details().stream().anyMatch(detail -> detail.startsWith("+"));
        byHand.add(
            change.file()
                + " is read-only. Change it where it comes from:"
                + details(change)
                + (adds ? "\n" + change.addition().strip() : ""));
      }
    }
    if (!byHand.isEmpty()) {
      throw ErrorCode.BAD_FILE.because(
          String.join("\n", byHand)
              + "\nNothing was changed. Run this again afterwards, for the rest.");
    }
  }

  private static String details(FileChange change) {
    return "\n  " + String.join("\n  ", change.details());
  }
}
