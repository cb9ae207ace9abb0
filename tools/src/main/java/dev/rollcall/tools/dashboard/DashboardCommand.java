package dev.rollcall.tools.dashboard;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.OutputException;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.dashboard.PageServer.PageCall;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "dashboard",
    header = "Open a live page of what needs you, mail, boards and swarms.",
    description =
        "It is served from this machine, to this machine. Each link lets one browser in, and then"
            + " the next is printed. What you write there comes from the session `dashboard`;"
            + " your agents' mail is shown, and left for them.",
    footer = {
      "  rollcall dashboard",
      "  ssh -L 7656:127.0.0.1:7656 devbox rollcall dashboard --port 7656 --no-open"
    })
public final class DashboardCommand implements Action {
  /** Never the caller's own session, which may be an agent's. */
  private static final String SESSION = Address.DASHBOARD;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The port on 127.0.0.1 (default: any free one).")
  private int port;

  @Option(names = "--no-open", description = "Only print the link; start no browser.")
  private boolean noOpen;

  @Override
  @SuppressWarnings("try")
  public int run(Context context) throws IOException {
    if (port < 0 || port > 65_535) {
      throw new UsageException("A port is a number from 0 to 65535.");
    }
    if (context.session() != null && !SESSION.equals(context.session())) {
      context.note("The page writes as the session `dashboard`, not as " + context.session() + ".");
    }
    CompletableFuture<Void> stop = context.stop().watch();
    PageKeys keys = new PageKeys();
    try (Rollcall client = context.client().session(SESSION).open();
        PendingMail unused = new PendingMail(client);
        PageServer server = new PageServer(port, keys, calls(client, context));
        BrowserStart browser = new BrowserStart(context)) {
      printLink(server, keys, context);
      context.hint("Each link lets one browser in. Ctrl-C stops the dashboard.");
      if (!noOpen) {
        browser.open(server.link(keys.issue(browser::close)));
      }
      stop.join();
    }
    return Exit.OK;
  }

  private static Map<String, PageCall> calls(Rollcall client, Context context) {
    Projects projects = Projects.of(client);
    Map<String, PageCall> calls = new HashMap<>(new HomeCalls(client).all());
    MailCalls mail = new MailCalls(client);
    calls.putAll(mail.all());
    Person person = Person.of(client);
    person.watch();
    calls.putAll(new AttentionCalls(person, mail).all());
    calls.put("download", request -> Download.fetch(projects, request));

    calls.putAll(new BoardCalls(projects, context.clock()).all());
    calls.putAll(new ProjectCalls(projects, Swarms.of(client), context).all());
    return calls;
  }

  private static void printLink(PageServer server, PageKeys keys, Context context) {
    Runnable printNext =
        () -> {
          context.hint("A browser came in. The link for another:");
          try {
            printLink(server, keys, context);
          } catch (OutputException nobodyReads) {
            context.note("Nothing reads the links any more. Start again for another browser.");
          }
        };
    String link = server.link(keys.issue(printNext));
    context.print(Map.of("url", link), link);
  }

  /** Sends what was written in an outage once a relay is back, also with no page open. */
  private static final class PendingMail implements AutoCloseable {
    private static final long PAUSE_SECONDS = 2;

    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> tries;

    PendingMail(Rollcall client) {
      tries =
          thread.scheduleWithFixedDelay(
              () -> send(client), PAUSE_SECONDS, PAUSE_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public void close() {
      tries.cancel(false);
      thread.shutdown();
    }

    private static void send(Rollcall client) {
      try {
        if (client.undelivered().stream().anyMatch(mail -> mail.status() == Status.PENDING)) {
          client.sync();
        }
      } catch (RollcallException e) {
        // The mail is kept for the next try, and a page that opens shows the cause.
      }
    }
  }
}
