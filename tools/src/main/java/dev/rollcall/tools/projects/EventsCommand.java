package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Watch;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.relay.Mails;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that print a project's log. */
public abstract class EventsCommand extends ProjectAction {
  @Option(
      names = "--since",
      paramLabel = "SEQ",
      description = "Begin after the event with this number.")
  @Nullable Long since;

  @Command(
      name = "events",
      header = "Print a project's log.",
      description = "It keeps the last 10,000 events.",
      footer = {"  rollcall events shop", "  rollcall events shop --since 120 --json"})
  public static final class Past extends EventsCommand {
    @Parameters(arity = "0..1", paramLabel = "PROJECT", description = "Default: this session's.")
    private @Nullable String project;

    @Override
    void run(Projects projects, Context context) {
      namedOrOwn(projects, project).events(since, event -> print(event, context));
    }
  }

  @Command(
      name = "watch",
      header = "Follow the log of this session's project.",
      description =
          "It rides out a broker's restart without gaps, and fails once the agent has left, was replaced or retired, or lost access.",
      footer = "  rollcall watch --json | jq -r .type")
  public static final class Live extends EventsCommand {
    @Override
    void run(Projects projects, Context context) {
      CompletableFuture<Void> stop = context.stop().watch();
      try (Watch watch = projects.agent().watch(since, event -> print(event, context))) {
        context.hint("Watching. Ctrl-C stops.");
        CompletableFuture.anyOf(stop, watch.ended()).join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof RuntimeException cause ? cause : e;
      }
    }
  }

  static void print(Event event, Context context) {
    String request = event.request() == null ? null : Mails.shortId(event.request());
    String who = event.agent() != null ? event.agent() : event.member();
    context.print(
        event,
        Terminal.oneLine(
            Stream.of(
                    String.valueOf(event.seq()),
                    Mails.time(event.ts(), context.clock().instant()),
                    event.type(),
                    who,
                    request,
                    event.detail())
                .filter(Objects::nonNull)
                .collect(Collectors.joining("  "))));
  }
}
