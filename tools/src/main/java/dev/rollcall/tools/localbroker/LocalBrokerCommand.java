package dev.rollcall.tools.localbroker;

import dev.rollcall.broker.Broker;
import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = LocalBrokerCommand.NAME,
    header = "Turn the broker that a home starts by itself on or off.",
    description =
        "In a home that has never used another relay, the first agent starts it, on 127.0.0.1:7655."
            + " It ends after an hour without use, and starts again when it is needed.",
    subcommands = {
      LocalBrokerCommand.Start.class,
      LocalBrokerCommand.Stop.class,
      LocalBrokerCommand.Run.class
    },
    footer = {"  rollcall local-broker start", "  rollcall local-broker stop"})
public final class LocalBrokerCommand {
  static final String NAME = "local-broker";

  @Command(name = "start", header = "Start it now, and from now on whenever it is needed.")
  static final class Start implements Action {
    @Override
    public int run(Context context) throws IOException, InterruptedException {
      long pid = LocalBroker.of(context).start();
      context.print(
          Map.of("url", RelayUrl.LOCAL, "pid", pid),
          "The local broker listens on " + RelayUrl.LOCAL + ", as process " + pid + ".");
      return Exit.OK;
    }
  }

  @Command(name = "stop", header = "End it, and keep it off until `start`. Its mail is kept.")
  static final class Stop implements Action {
    @Override
    public int run(Context context) {
      LocalBroker.of(context).stop();
      context.print(
          Map.of("stopped", true), "The local broker is off until `rollcall local-broker start`.");
      return Exit.OK;
    }
  }

  @Command(name = "run", hidden = true, header = "Be the local broker.")
  static final class Run implements Action {
    private static final long LOOK_MS = 500;

    @Option(names = "--port", required = true)
    private int port;

    @Option(names = "--unused")
    private Duration unusedLimit = Duration.ofHours(1);

    private long accepted;
    private long usedAt = System.nanoTime();

    @Override
    public int run(Context context) throws InterruptedException {
      LocalBrokerFiles files = LocalBrokerFiles.of(context);
      CountDownLatch stop = context.stop().latch();
      LockFile running = files.takeRunning(Duration.ofSeconds(1));
      try (running;
          Broker broker =
              Broker.builder()
                  .port(port)
                  .database(files.database())
                  .secrets(BrokerSecrets.in(files.secrets()))
                  .clock(context.clock())
                  .start()) {
        context.note(context.clock().instant() + " Listening on " + broker.url() + ".");
        long lookMs = Math.min(LOOK_MS, unusedLimit.toMillis());
        while (files.isAllowed() && !stop.await(lookMs, TimeUnit.MILLISECONDS)) {
          if (isLongUnused(broker) && endIfStillUnused(broker, running, files)) {
            break;
          }
        }
      }
      return Exit.OK;
    }

    /** Holds the start lock, so that nobody finds it running just as it ends. */
    private boolean endIfStillUnused(Broker broker, LockFile running, LocalBrokerFiles files) {
      LockFile starting = files.lockStart();
      try (starting) {
        if (!isLongUnused(broker)) {
          return false;
        }
        broker.close();
        running.close();
        return true;
      }
    }

    // By the steady clock, which stands still while the machine and its agents sleep.
    private boolean isLongUnused(Broker broker) {
      if (broker.connections() > 0 || broker.connectionsAccepted() != accepted) {
        accepted = broker.connectionsAccepted();
        usedAt = System.nanoTime();
      }
      return System.nanoTime() - usedAt > unusedLimit.toNanos();
    }
  }
}
