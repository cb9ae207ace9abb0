package dev.rollcall.tools;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Dispatcher;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.RawAction;
import dev.rollcall.tools.cli.StopSignals;
import dev.rollcall.tools.localbroker.LocalBroker;
import dev.rollcall.tools.localbroker.LocalBroker.Need;
import dev.rollcall.tools.startup.StartupCache;
import dev.rollcall.tools.startup.Warmup;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code rollcall} command. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    // Jackson and SQLite ask for locale data that nothing shows. This leaves only Java's fallback.
    System.setProperty("java.locale.providers", "SPI");
    // Naming the logger spares a search through every jar, and the second keeps that quiet.
    System.setProperty("slf4j.provider", "org.slf4j.simple.SimpleServiceProvider");
    System.setProperty("slf4j.internal.verbosity", "WARN");
    StartupCache.use(List.of(args));
    StopSignals signals = new StopSignals();
    int status = Exit.FAILURE;
    try {
      status = run(Context.ofProcess(signals), List.of(args));
    } finally {
      signals.finished(status);
    }
    System.exit(status);
  }

  /** Runs one command line in the given surroundings, and returns its exit status. */
  public static int run(Context context, List<String> args) {
    if (!args.isEmpty() && args.get(0).equals("help")) {
      List<String> asOption = new ArrayList<>(args.subList(1, args.size()));
      asOption.add("--help");
      return Dispatcher.run(Overview.commandLine(), context, asOption, () -> {});
    }
    int nameAt = skipSharedOptions(args);
    Commands command = nameAt < args.size() ? Commands.named(args.get(nameAt)) : null;
    if (command == null) {
      return Dispatcher.run(Overview.commandLine(), context, args, () -> {});
    }
    List<String> rest = new ArrayList<>(args);
    rest.remove(nameAt);
    Object action = command.create();
    if (action instanceof RawAction raw) {
      return raw.run(context, rest);
    }
    boolean usesClient = command.topic != Commands.Topic.OPERATING;
    Runnable warm =
        usesClient
            ? Warmup.begin(command != Commands.SEND && rest.contains("--json"), context.env())
            : () -> {};
    Need need = rest.contains("--help") || rest.contains("-h") ? null : localBrokerNeed(command);
    return Dispatcher.run(
        action,
        context,
        rest,
        () -> {
          warm.run();
          if (need != null) {
            LocalBroker.before(context, need);
          }
        });
  }

  /** Null for a command that is no client of the home. */
  private static @Nullable Need localBrokerNeed(Commands command) {
    return switch (command) {
      case MCP -> Need.AGENT;
      case DASHBOARD, DOCTOR, BENCH -> Need.RELAY;
      case WHOAMI, PEER, INIT -> Need.NONE;
      case INSTALL, UNINSTALL -> null;
      default -> command.topic == Commands.Topic.OPERATING ? null : Need.RELAY;
    };
  }

  /** The shared options may also stand before the command's name. */
  private static int skipSharedOptions(List<String> args) {
    int at = 0;
    while (at < args.size()) {
      String arg = args.get(at);
      if (arg.equals("--as")) {
        at += 2;
      } else if (arg.equals("--json") || arg.startsWith("--as=")) {
        at++;
      } else {
        break;
      }
    }
    return at;
  }
}
