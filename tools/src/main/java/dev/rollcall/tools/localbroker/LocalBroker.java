package dev.rollcall.tools.localbroker;

import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.system.DetachedProcess;
import dev.rollcall.tools.system.PackageLauncher;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides whether a home may start its local broker, and starts it.
 *
 * <p>A relay that is down looks just like none at all. So it is allowed only in a home that has no
 * history yet, and only until the first sign of another relay at the default URL.
 */
public final class LocalBroker {
  /** What a command asks of the local broker. */
  public enum Need {
    /** Nothing, but it may give the home a history. */
    NONE,
    /** That it runs again, if it ever ran. */
    RELAY,
    /** That it runs, also for the first time. */
    AGENT
  }

  private static final Duration START_PATIENCE = Duration.ofSeconds(20);

  /** Hosts give up on a server that is slow to answer, and an agent keeps dialling by itself. */
  private static final Duration AGENTS_PATIENCE = Duration.ofSeconds(5);

  private static final int CONNECT_MS = 250;
  private static final long POLL_MS = 25;

  private final Context context;
  private final PrivateFolder home;
  private final LocalBrokerFiles files;
  private final Path launcher;
  private final int port;

  LocalBroker(Context context, Path launcher, int port) {
    this.context = context;
    this.home = new PrivateFolder(context.home().folder());
    this.files = LocalBrokerFiles.of(context);
    this.launcher = launcher;
    this.port = port;
  }

  static LocalBroker of(Context context) {
    return new LocalBroker(context, PackageLauncher.path(), RelayUrl.DEFAULT_PORT);
  }

  /** Comes before each command that uses the home. It never fails the command. */
  public static void before(Context context, Need need) {
    if (!PackageLauncher.startedThisProcess()) {
      return;
    }
    try {
      of(context).startIfNeeded(need);
    } catch (IOException | RollcallException e) {
      // The command meets a home that cannot be used too, and says so itself.
      RollcallException problem = Failures.asProblem(e);
      if (problem.code() != ErrorCode.BAD_FILE) {
        context.note("rollcall: " + problem.getMessage());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Whether the home has no relay only because no agent has run in it yet. */
  public static boolean awaitsFirstAgent(Context context) {
    LocalBrokerFiles files = LocalBrokerFiles.of(context);
    return files.isAllowed() && !files.hasRun() && !of(context).namesAnotherRelay();
  }

  public static boolean isRunning(Context context) {
    return LocalBrokerFiles.of(context).runningPid() != 0;
  }

  void startIfNeeded(Need need) throws IOException, InterruptedException {
    if (isNewHome() && !namesAnotherRelay()) {
      files.allow();
    }
    if (!files.isAllowed() || (need != Need.AGENT && files.runningPid() != 0)) {
      return;
    }
    if (namesAnotherRelay()) {
      // Once it has run, the default URL means it, whatever else the home uses for a while.
      if (!files.hasRun()) {
        files.turnOff();
      }
      return;
    }
    LockFile starting = files.lockStart();
    try (starting) {
      if (isPortAnothers()) {
        files.turnOff();
      } else if (need == Need.AGENT || (need == Need.RELAY && files.hasRun())) {
        run(need == Need.AGENT ? AGENTS_PATIENCE : START_PATIENCE);
      }
    }
  }

  /** On a person's word, whatever the home used before. Returns the broker's process id. */
  long start() throws IOException, InterruptedException {
    if (namesRelayOutright()) {
      throw ErrorCode.BAD_URL.because(
          "This home uses another relay. Unset ROLLCALL_URL and ROLLCALL_BOT_TOKEN, and drop stored relays with `rollcall init --forget URL`.");
    }
    LockFile starting = files.lockStart();
    try (starting) {
      if (isPortAnothers()) {
        throw ErrorCode.CANNOT_LISTEN.because(
            "A broker, a tunnel or another program already listens on port "
                + port
                + ". Stop it, or use it as your relay.");
      }
      context.home().setOwnBroker(List.of());
      files.turnOn();
      run(START_PATIENCE);
      return files.runningPid();
    }
  }

  /** Ends it, and keeps it from being started again. */
  void stop() {
    files.turnOff();
    files.takeRunning(START_PATIENCE).close();
  }

  // A damaged store is moved aside, which makes no home new.
  private boolean isNewHome() {
    return !Files.exists(home.path().resolve("state.db"))
        && !Files.exists(home.path().resolve("home.id"));
  }

  private boolean namesAnotherRelay() {
    return namesRelayOutright() || isListed("own_broker");
  }

  private boolean namesRelayOutright() {
    return context.variable("ROLLCALL_URL") != null || context.home().isBot() || isListed("relays");
  }

  private boolean isListed(String setting) {
    return JsonFile.unversioned(home, "settings.json").parse(json -> !json.path(setting).isEmpty());
  }

  // Ours has its lock for longer than its port, at both ends. Dialling it also counts as use.
  private boolean isPortAnothers() {
    boolean wasRunning = files.runningPid() != 0;
    return isListening() && !wasRunning && files.runningPid() == 0;
  }

  private boolean isListening() {
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(new InetSocketAddress(RelayUrl.LOCAL.host(), port), CONNECT_MS);
      return true;
    } catch (IOException refused) {
      return false;
    }
  }

  private void run(Duration patience) throws IOException, InterruptedException {
    if (files.runningPid() == 0) {
      Map<String, String> environment = new HashMap<>(context.env());
      environment.put("ROLLCALL_HOME", home.path().toString());
      environment.put("JAVA_HOME", System.getProperty("java.home"));
      List<String> command =
          List.of(launcher.toString(), LocalBrokerCommand.NAME, "run", "--port", "" + port);
      new DetachedProcess(command, files.folder().path(), environment, files.newLog())
          .startOrphaned();
    }
    long deadline = System.nanoTime() + patience.toNanos();
    for (boolean seen = false; !isListening(); Thread.sleep(POLL_MS)) {
      boolean running = files.runningPid() != 0;
      if ((seen && !running) || System.nanoTime() - deadline > 0) {
        throw ErrorCode.RELAY_UNREACHABLE.because(
            "This home's local broker has not started. See " + files.log() + ".");
      }
      seen = running;
    }
  }
}
