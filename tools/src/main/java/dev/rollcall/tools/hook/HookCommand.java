package dev.rollcall.tools.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Dispatcher;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.RawAction;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import picocli.CommandLine.Command;

/**
 * Runs around every tool call, so it only carries bytes: the event to the session's server, and the
 * answer back. Whatever goes wrong, the host goes on as if there were no hook.
 */
@Command(
    name = "hook",
    header = "Pass a Claude Code hook to its session's MCP server.",
    customSynopsis = "rollcall hook claude [wait|end]",
    description =
        "`rollcall install claude` sets these up. The event is read from stdin. With `wait`, it"
            + " stays in the background until mail should wake the session. With `end`, it unlists a session whose server was killed.",
    footer = "  rollcall hook claude < event.json")
public final class HookCommand implements RawAction {
  /** Where links are kept, under {@code HOME}. The adapters' {@code link.js} looks there too. */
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
      if (args.equals(List.of("claude"))) {
        nameChannelProvider();
        Report report = new Report(context);
        report.start();
        report.join(PATIENCE_MS);
      } else if (args.equals(List.of("claude", "wait"))) {
        return awaitWake(context);
      } else if (args.equals(List.of("claude", "end"))) {
        KilledServer.clearUp(context, link(context));
      } else {
        context.note("rollcall: not a hook that this version has. Run `rollcall install` again.");
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      context.note("rollcall: " + e);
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

  /** A session's id changes with {@code /clear}, and its process does not. */
  private static Link link(Context context) {
    return Link.named(context, "claude-" + context.variable("CLAUDE_PID"));
  }

  private static int awaitWake(Context context) throws IOException, InterruptedException {
    // Under `claude -p`, a waiting hook would hold up the end of the run.
    if (!"1".equals(context.variable("CLAUDE_CODE_SESSION_ATTENDED"))) {
      return Exit.OK;
    }
    Link link = link(context);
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

    Report(Context context) {
      this.context = context;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        Link link = link(context);
        if (link.exists()) {
          report(link);
        } else {
          context.in().transferTo(OutputStream.nullOutputStream());
        }
      } catch (IOException | RuntimeException e) {
        context.note("rollcall: " + e);
      }
    }

    private void report(Link link) throws IOException {
      try (SocketChannel server = link.connect()) {
        send(Link.REPORT, context, server);
        server.shutdownOutput();
        context.out().write(Channels.newInputStream(server).readAllBytes());
      }
    }
  }
}
