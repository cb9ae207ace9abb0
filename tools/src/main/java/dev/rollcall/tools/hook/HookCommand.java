package dev.rollcall.tools.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Dispatcher;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.RawAction;
import dev.rollcall.tools.conversation.ProjectPresence;
import dev.rollcall.tools.hosts.Host;
import dev.rollcall.tools.hosts.Hosts;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import java.util.Objects;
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
  private static final long ENDING_MS = 8000;
  private static final int START_BYTES = 4096;
  private static final long RETRY_MS = 250;
  private static final int TRIES_WHILE_STARTING = 40;

  /** The status by which a background hook starts a turn. From any other, it blocks the host. */
  private static final int REWAKE = 2;

  @Override
  public int run(Context context, List<String> args) {
    if (args.contains("--help") || args.contains("-h")) {
      return Dispatcher.run(this, context, List.of("--help"), () -> {});
    }
    Host host = args.isEmpty() ? null : Hosts.named(args.get(0));
    String verb = args.size() < 2 ? "" : String.join(" ", args.subList(1, args.size()));
    if (host == null || !List.of("", "wait", "end").contains(verb)) {
      context.note("rollcall: not a hook that this version has. Run `rollcall install` again.");
      return Exit.OK;
    }
    nameChannelProvider();
    Hook hook = new Hook(context, host, verb);
    hook.start();
    try {
      hook.join(verb.isEmpty() ? PATIENCE_MS : verb.equals("end") ? ENDING_MS : 0);
    } catch (InterruptedException e) {
      hook.interrupt();
    }
    return hook.status;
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

  /** On a thread that can be abandoned, if the server or stdin hangs. */
  private static final class Hook extends Thread {
    private final Context context;
    private final Host host;
    private final String verb;
    private volatile int status = Exit.OK;

    Hook(Context context, Host host, String verb) {
      this.context = context;
      this.host = host;
      this.verb = verb;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        byte[] start = context.in().readNBytes(START_BYTES);
        InputStream input = new SequenceInputStream(new ByteArrayInputStream(start), context.in());
        String name = host.linkForHook(context, new String(start, UTF_8));
        if (name == null || !pass(input, Link.named(context, name))) {
          input.transferTo(OutputStream.nullOutputStream());
        }
      } catch (IOException | InterruptedException | RuntimeException e) {
        context.note("rollcall: " + e);
      }
    }

    /** Returns whether anyone took the input. */
    private boolean pass(InputStream input, Link link) throws IOException, InterruptedException {
      if (verb.equals("wait") && host.letsHookWait(context)) {
        awaitWake(input, link);
      } else if (verb.equals("wait") || !link.exists()) {
        return false;
      } else if (verb.equals("end") && link.isDead()) {
        KilledServer.clearUp(context, link, input);
      } else {
        try (SocketChannel server = link.connect()) {
          send(Link.REPORT, input, server);
          server.shutdownOutput();
          context.out().write(Channels.newInputStream(server).readAllBytes());
        }
      }
      return true;
    }

    private void awaitWake(InputStream input, Link link) throws IOException, InterruptedException {
      for (int tries = 0; tries < TRIES_WHILE_STARTING && !link.exists(); tries++) {
        Thread.sleep(RETRY_MS);
      }
      try (SocketChannel server = link.connect()) {
        send(Link.ATTEND, input, server);
        String notice = new BufferedReader(Channels.newReader(server, UTF_8)).readLine();
        if (notice != null) {
          context.note(notice);
          status = REWAKE;
        }
      }
    }

    private static void send(String verb, InputStream input, SocketChannel server)
        throws IOException {
      OutputStream out = Channels.newOutputStream(server);
      out.write((verb + "\n").getBytes(UTF_8));
      input.transferTo(out);
    }
  }

  /** Some hosts kill their server moments after asking it to stop, and then run a last hook. */
  private static final class KilledServer {
    private KilledServer() {}

    /** At the session's end, leaves the project and the roster as the server had no time to. */
    static void clearUp(Context context, Link link, InputStream input) throws IOException {
      HostEvent event = HookFormat.event(HookFormat.read(input));
      String session = Objects.requireNonNullElse(context.session(), event.conversation());
      try (Rollcall client = context.client().session(session).start()) {
        if (!client.sharesSession()) {
          ProjectPresence.leave(Projects.of(client).agent());
        }
      }
      link.clear();
    }
  }
}
