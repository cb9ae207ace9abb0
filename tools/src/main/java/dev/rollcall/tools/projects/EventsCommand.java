package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Watch;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.relay.MailText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands that print a project's log. */
public abstract class EventsCommand extends ProjectAction {
  @Option(
      names = "--since",
      paramLabel = "SEQ",
      description = "Begin after the event with this number.")
  @Nullable Long since;

  @Mixin ProjectOption.OrArgument project = new ProjectOption.OrArgument();

  @Command(
      name = "events",
      header = "Print a project's log.",
      description = "It keeps the last 10,000 events.",
      footer = {"  rollcall events shop", "  rollcall events shop --since 120 --json"})
  public static final class Past extends EventsCommand {
    @Override
    void run(Projects projects, Context context) {
      Project named = namedOrOwn(projects, project.name());
      List<Event> events = new ArrayList<>();
      named.events(since, events::add);
      Map<String, String> titles = new HashMap<>();
      if (!context.json()) {
        Set<String> ids =
            events.stream()
                .map(Event::request)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        named
            .board()
            .forEachAmong(ids, request -> titles.put(request.id(), RequestText.title(request)));
      }
      events.forEach(event -> print(event, titles::get, context));
    }
  }

  @Command(
      name = "watch",
      header = "Follow a project's log.",
      description =
          "It rides out a broker's restart without gaps, and fails once the agent has left, was replaced or retired, or lost access.",
      footer = "  rollcall watch --json | jq -r .type")
  public static final class Live extends EventsCommand {
    @Override
    void run(Projects projects, Context context) {
      CompletableFuture<Void> stop = context.stop().watch();
      Board board = projects.board(project.name());
      Function<String, @Nullable String> titles = id -> context.json() ? null : titleOf(board, id);
      try (Watch watch = board.watch(since, event -> print(event, titles, context))) {
        context.hint("Watching. Ctrl-C stops.");
        CompletableFuture.anyOf(stop, watch.ended()).join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof RuntimeException cause ? cause : e;
      }
    }
  }

  /** Asked as the member, since watching keeps no agent online. */
  private static @Nullable String titleOf(Board board, String id) {
    try {
      return RequestText.title(board.request(id));
    } catch (RollcallException forgottenOrOutOfReach) {
      return null;
    }
  }

  static void print(Event event, Function<String, @Nullable String> titles, Context context) {
    String request = event.request() == null ? null : Text.shortId(event.request());
    String who = event.agent() != null ? event.agent() : event.member();
    context.print(
        event,
        Terminal.oneLine(
            Stream.of(
                    String.valueOf(event.seq()),
                    MailText.time(event.ts(), context.clock().instant()),
                    event.type(),
                    who,
                    request,
                    event.detail(),
                    event.request() == null ? null : titles.apply(event.request()))
                .filter(Objects::nonNull)
                .collect(Collectors.joining("  "))));
  }
}
