package dev.rollcall.tools.mcp;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.cli.Terminal;

/** A failure in words for a model: its cause, and what to do next. */
final class Advice {
  private Advice() {}

  static String on(RuntimeException failure) {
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
          default -> "Tell the user.";
        };
    return problem.code() + ": " + Terminal.excerpt(problem.getMessage(), 1500) + " " + next;
  }
}
