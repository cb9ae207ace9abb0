package dev.rollcall.tools.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Dispatcher;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.RawAction;
import dev.rollcall.tools.hosts.Hosts;
import dev.rollcall.tools.hosts.common.Host;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

/**
 * Runs around every tool call, so it only carries bytes: the event to the session's server, and the
 * answer back. Whatever goes wrong, the host goes on as if there were no hook.
 */
@Command(
    name = "hook",
    header = "Pass an agent host's hook to its session's MCP server.",
    customSynopsis = "rollcall hook HOST [wait|end]",
    description =
        "`rollcall install` sets these up. The event is read from stdin. With `wait`, it"
            + " stays in the background until mail should wake the session. With `end`, it unlists a session whose server was killed.",
    footer = "  rollcall hook claude < event.json")
public final class HookCommand implements RawAction {
  /** Where links are kept, under {@code HOME}. The plugins' {@code link.js} looks there too. */
  public static final String LINKS = ".cache/rollcall/links";

  private static final long PATIENCE_MS = 2000;
  private static final long RETRY_MS = 250;
  private static final int TRIES_WHILE_STARTING = 40;

  /** The status by which a background hook starts a turn. From any other, it blocks the host. */
  private static final int REWAKE = 2;

  @Override
  public int run(Context context, List<String> args) {
    if (args.contains("--help") || args.contains("-h")) {
      return Dispatcher.run(this, context, List.of("--help"), () -> {});
    }
    try {
      return run(context, args.isEmpty() ? null : Hosts.named(args.get(0)), args);
    } catch (IOException | InterruptedException | RuntimeException e) {
      context.note("rollcall: " + e);
    }
    return Exit.OK;
  }

  private static int run(Context context, @Nullable Host host, List<String> args)
      throws IOException, InterruptedException {
    String name = host == null ? null : host.linkForHook(context);
    String verb = args.size() < 2 ? "" : String.join(" ", args.subList(1, args.size()));
    if (host == null || name == null || !List.of("", "wait", "end").contains(verb)) {
      context.note("rollcall: not a hook that this version has. Run `rollcall install` again.");
    } else if (verb.equals("wait")) {
      return host.letsHookWait(context) ? awaitWake(context, Link.named(context, name)) : Exit.OK;
    } else if (verb.equals("end")) {
      KilledServer.clearUp(context, Link.named(context, name));
    } else {
      nameChannelProvider();
      Report report = new Report(context, Link.named(context, name));
      report.start();
      report.join(PATIENCE_MS);
    }
    return Exit.OK;
  }

  /** Unless it is named, Java opens every jar in search of another: a third of a hook's time. */
  private static void nameChannelProvider() {
    for (String name :
        List.of("sun.nio.ch.EPollSelectorProvider", "sun.nio.ch.KQueueSelectorProvider")) {
      if (Class.forName(Object.class.getModule(), name) != null) {
        System.setProperty(SelectorProvider.class.getName(), name);
        return;
      }
    }
  }

  private static int awaitWake(Context context, Link link)
      throws IOException, InterruptedException {
    for (int tries = 0; tries < TRIES_WHILE_STARTING && !link.exists(); tries++) {
      Thread.sleep(RETRY_MS);
    }
    try (SocketChannel server = link.connect()) {
      send(Link.ATTEND, context, server);
      String notice = new BufferedReader(Channels.newReader(server, UTF_8)).readLine();
      if (notice == null) {
        return Exit.OK;
      }
      context.note(notice);
      return REWAKE;
    }
  }

  private static void send(String verb, Context context, SocketChannel server) throws IOException {
    OutputStream out = Channels.newOutputStream(server);
    out.write((verb + "\n").getBytes(UTF_8));
    context.in().transferTo(out);
  }

  /** On a thread that can be abandoned, if the server or stdin hangs. */
  private static final class Report extends Thread {
    private final Context context;
    private final Link link;

    Report(Context context, Link link) {
      this.link = link;
      this.context = context;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        if (link.exists()) {
          report();
        } else {
          context.in().transferTo(OutputStream.nullOutputStream());
        }
      } catch (IOException | RuntimeException e) {
        context.note("rollcall: " + e);
      }
    }

    private void report() throws IOException {
      try (SocketChannel server = link.connect()) {
        send(Link.REPORT, context, server);
        server.shutdownOutput();
        context.out().write(Channels.newInputStream(server).readAllBytes());
      }
    }
  }
}
