package dev.rollcall.tools.mcp;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.cli.Terminal;

/** A failure in words for a model: its cause, and what to do next. */
final class Advice {
  private Advice() {}

  static String on(RuntimeException failure) {
    return on(failure, 1500);
  }

  static String on(RuntimeException failure, int maxCharacters) {
    RollcallException problem = Failures.asProblem(failure);
    String cause = ToolWords.withoutCommands(Terminal.excerpt(problem.getMessage(), maxCharacters));
    return "%s: %s %s"
        .formatted(
            problem.code(),
            cause.isEmpty() ? problem.code().title() + "." : cause,
            next(problem.code(), cause))
        .strip();
  }

  private static String next(ErrorCode code, String cause) {
    return switch (code) {
      case UNKNOWN_PEER -> "Call discover for the names. Only the user can add a peer.";
      case AMBIGUOUS_SESSION, NO_SESSION, UNKNOWN_AGENT, UNKNOWN_MEMBER ->
          cause.contains("discover") ? "" : "Call discover to see who is there.";
      case UNKNOWN_MESSAGE -> cause.contains("history") ? "" : "Call history for the ids.";
      case UNKNOWN_REQUEST, NOT_ELIGIBLE, ALREADY_CLAIMED, REQUEST_BLOCKED, REQUEST_CLOSED ->
          cause.contains("board") ? "" : "Call board to see what is open.";
      case AMBIGUOUS_PROJECT -> "Call again with project.";
      case NOTHING_OPEN -> "You are told when one opens.";
      case UNKNOWN_ATTACHMENT -> "";
      case CLAIM_LOST -> "Stop work on it.";
      case RESERVED, BAD_REQUEST, BAD_ADDRESS, BAD_KEY, BAD_NAME, TOO_LARGE -> "";
      case RELAY_UNREACHABLE, RATE_LIMITED -> "Tell the user, or try again later.";
      case HANDLE_EXPIRED -> cause.contains("join_project") ? "" : "Call join_project.";
      case HANDLE_REPLACED, HANDLE_RETIRED, ACCESS_REVOKED ->
          "Stop work for this project and tell the user. Do not join again unless they ask.";
      default -> "Tell the user.";
    };
  }
}
