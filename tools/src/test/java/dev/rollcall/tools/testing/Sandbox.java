package dev.rollcall.tools.testing;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.testing.MovableClock;
import dev.rollcall.tools.cli.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Scratch homes for one test, and the commands run in them. Register it with {@code
 * RegisterExtension}; whatever still runs at the end is ended.
 */
public final class Sandbox implements AfterEachCallback {
  private final boolean realProcesses;
  private final MovableClock clock = new MovableClock();
  private final Map<String, String> env = new ConcurrentHashMap<>();
  private final List<Running> started = new CopyOnWriteArrayList<>();
  private final List<Broker> brokers = new CopyOnWriteArrayList<>();
  private final Path root;

  // Bound but not listening: until a test names a relay, commands can reach nobody's.
  private final Socket noRelay = new Socket();

  private Sandbox(boolean realProcesses) {
    this.realProcesses = realProcesses;
    try {
      root = Files.createTempDirectory("rollcall-test").toRealPath();
      noRelay.bind(new InetSocketAddress("127.0.0.1", 0));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    env.put("ROLLCALL_URL", unreachableUrl());
    env.put("JAVA_HOME", System.getProperty("java.home"));
    String path = System.getenv("PATH");
    env.put("PATH", realProcesses ? Checkout.shared().folder() + ":" + path : path);
  }

  /** Commands run in this JVM, on {@link #clock}: fast, for a {@code *Test}. */
  public static Sandbox inProcess() {
    return new Sandbox(false);
  }

  /** Commands run as processes through {@code ./rollcall}, for an {@code *IT}. */
  public static Sandbox processes() {
    return new Sandbox(true);
  }

  public User user(String name) {
    return new User(this, name, Map.of(), List.of());
  }

  /** Points every user at this relay. */
  public void useRelay(Object url) {
    env.put("ROLLCALL_URL", url.toString());
  }

  /** Starts a broker in this JVM, on {@link #clock}, and points every user at it. */
  public Broker startBroker() {
    return startBroker(Broker.builder().port(0));
  }

  public Broker startBroker(Broker.Builder settings) {
    Broker broker = settings.clock(clock).start();
    brokers.add(broker);
    useRelay(broker.url());
    return broker;
  }

  /** A URL at which connections are refused. */
  public String unreachableUrl() {
    return "http://127.0.0.1:" + noRelay.getLocalPort();
  }

  /** A port on which nothing listens just now. */
  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(0)) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public MovableClock clock() {
    return clock;
  }

  /** A scratch folder, made on first use. */
  public Path folder(String name) {
    try {
      return Files.createDirectories(root.resolve(name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Map<String, String> env() {
    return env;
  }

  Running startRollcall(User user, List<String> args) {
    if (realProcesses) {
      String launcher = Checkout.shared().launcher().toString();
      return startProgram(user, Stream.concat(Stream.of(launcher), args.stream()).toList());
    }
    return track(() -> new InProcess(user.env(), user.folder(), clock, args));
  }

  Running startProgram(User user, List<String> command) {
    return track(() -> new Subprocess(user.env(), user.folder(), folder("logs"), command));
  }

  private Running track(Callable<Running> start) {
    try {
      Running running = start.call();
      started.add(running);
      return running;
    } catch (Exception e) {
      throw new AssertionError("Cannot start the command", e);
    }
  }

  @Override
  public void afterEach(ExtensionContext test) throws IOException {
    List<Running> newestFirst = new ArrayList<>(started);
    Collections.reverse(newestFirst);
    for (Running running : newestFirst) {
      if (running instanceof Subprocess) {
        running.process().descendants().forEach(ProcessHandle::destroyForcibly);
      } else {
        running.stdin().close();
      }
      running.kill();
    }
    brokers.forEach(Broker::close);
    noRelay.close();
    Folders.delete(root);
  }
}
