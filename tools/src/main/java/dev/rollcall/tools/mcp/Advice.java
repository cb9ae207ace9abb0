package dev.rollcall.tools.mcp;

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
    String next =
        switch (problem.code()) {
          case UNKNOWN_PEER ->
              "Call discover for the peers' names. Only the user can add a peer: do not do it for them.";
          case AMBIGUOUS_SESSION ->
              "Call discover to tell them apart, then send again with session.";
          case NO_SESSION -> "Call discover to see who is there, or tell the user.";
          case UNKNOWN_MESSAGE -> "The history tool lists the ids.";
          case BAD_REQUEST, BAD_ADDRESS, BAD_KEY, BAD_NAME, TOO_LARGE ->
              "Change the call, then try again.";
          case RELAY_UNREACHABLE, RATE_LIMITED -> "Tell the user, or try again later.";
          case HANDLE_EXPIRED -> "Use the join_project tool, not the command line.";
          case HANDLE_REPLACED, HANDLE_RETIRED, ACCESS_REVOKED ->
              "Stop work for this project and tell the user. Do not join again unless they ask.";
          case UNKNOWN_AGENT,
              UNKNOWN_MEMBER,
              UNKNOWN_REQUEST,
              NOT_ELIGIBLE,
              ALREADY_CLAIMED,
              CLAIM_LOST,
              REQUEST_CLOSED ->
              "The discover tool lists the agents and what is open.";
          default -> "Tell the user.";
        };
    return problem.code()
        + ": "
        + Terminal.excerpt(problem.getMessage(), maxCharacters)
        + " "
        + next;
  }
}
