package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.Tool.Parameter.optional;

import dev.rollcall.client.projects.Reservations;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The tool that reserves files, and gives them back. */
final class ReserveTool {
  private static final int NAMED = 10;

  private ReserveTool() {}

  static Tool in(Path folder) {
    return new Tool(
        "reserve",
        "Warn other agents off files that you will change. Repeat to renew.",
        List.of(
            optional("patterns", "Paths or globs").ofType("array"),
            optional("reason", ""),
            optional("minutes", "Default 60").ofType("integer"),
            optional("release", "Give those back, or all").ofType("boolean")),
        (conversation, call) -> reserve(conversation, call, folder));
  }

  private static String reserve(Conversation conversation, Call call, Path folder) {
    ProjectTools.joinedAs(conversation);
    Reservations reservations = conversation.membership().agent().reservations();
    List<String> patterns = Objects.requireNonNullElse(call.optionalTexts("patterns"), List.of());
    if (call.flag("release")) {
      List<Reservation> given = reservations.unreserve(folder, patterns);
      return given.isEmpty()
          ? "You had no such reservation."
          : "You gave back " + named(given) + ".";
    }
    if (patterns.isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because("Give \"patterns\" to reserve, or \"release\".");
    }
    int minutes = call.count("minutes");
    Duration ttl = minutes == 0 ? Reservations.DEFAULT_TTL : Duration.ofMinutes(minutes);
    List<Reservation> taken =
        reservations.reserve(
            folder, patterns, ttl, Objects.toString(call.optionalText("reason"), ""));
    return "You have %s for %s, or until your claim ends."
        .formatted(named(taken), Units.count(ttl.toMinutes(), "minute"));
  }

  private static String named(List<Reservation> reservations) {
    return reservations.stream()
            .limit(NAMED)
            .map(it -> Quote.field(it.pattern(), 200))
            .collect(Collectors.joining(", "))
        + (reservations.size() > NAMED ? " and " + (reservations.size() - NAMED) + " more" : "");
  }
}
