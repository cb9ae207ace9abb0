package dev.rollcall.tools.mcp;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.cli.Terminal;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Rewords what the library and the broker write for a terminal. A model that ran a command would
 * act as another session, or do what only its user may.
 */
final class ToolWords {
  private static final Map<String, String> TOOL_FOR_COMMAND =
      Map.ofEntries(
          Map.entry("agents", "discover"),
          Map.entry("board", "board"),
          Map.entry("cancel", "reassign_request"),
          Map.entry("claim", "claim_request"),
          Map.entry("complete", "complete_request"),
          Map.entry("discover", "discover"),
          Map.entry("fetch", "fetch_attachment"),
          Map.entry("history", "history"),
          Map.entry("inbox", "receive_messages"),
          Map.entry("join", "join_project"),
          Map.entry("reassign", "reassign_request"),
          Map.entry("release", "release_request"),
          Map.entry("renew-claim", "renew_claim"),
          Map.entry("request", "post_request"),
          Map.entry("requests", "board"),
          Map.entry("reservations", "board"),
          Map.entry("reserve", "reserve"),
          Map.entry("resend", "send_message"),
          Map.entry("send", "send_message"),
          Map.entry("status", "history"),
          Map.entry("wait", "receive_messages"));

  /** Others' words, which stay as they are: a JSON string, or a line that a notice quotes. */
  private static final String THEIRS = "\"(?:[^\"\\\\\\n]|\\\\.)*+\"|(?m:^> .*)";

  private static final Pattern COMMAND_OR_ID =
      Pattern.compile(
          THEIRS
              + "|`rollcall (?<command>[a-z-]+)[^`]*`|rollcall (?<bare>resend) \\w+|(?<![\\w#])(?<id>[0-9a-f]{32})\\b");
  private static final Pattern SENTENCE =
      Pattern.compile("(?:" + THEIRS + "|[^.]|\\.(?! ))++\\.? ?");
  private static final Pattern FOR_A_TERMINAL = Pattern.compile("\\brollcall [a-z]| --[a-z]");

  private ToolWords() {}

  /** A failure's cause, and what to do next. */
  static String explain(RuntimeException failure) {
    return explain(failure, 1500);
  }

  static String explain(RuntimeException failure, int maxCharacters) {
    RollcallException problem = Failures.asProblem(failure);
    String cause = withoutCommands(Terminal.excerpt(problem.getMessage(), maxCharacters));
    return "%s: %s %s"
        .formatted(
            problem.code(),
            cause.isEmpty() ? problem.code().title() + "." : cause,
            nextStep(problem, cause))
        .strip();
  }

  private static String nextStep(RollcallException problem, String cause) {
    return switch (problem.code()) {
      case UNKNOWN_PEER -> "Call discover for the names. Only the user can add a peer.";
      case AMBIGUOUS_PEER, AMBIGUOUS_SESSION, NO_SESSION, UNKNOWN_AGENT, UNKNOWN_MEMBER ->
          cause.contains("discover") ? "" : "Call discover to see who is there.";
      case UNKNOWN_MESSAGE -> cause.contains("history") ? "" : "Call history for the ids.";
      case UNKNOWN_REQUEST, NOT_ELIGIBLE, ALREADY_CLAIMED, REQUEST_BLOCKED, REQUEST_CLOSED ->
          cause.contains("board") ? "" : "Call board to see what is open.";
      case AMBIGUOUS_PROJECT -> "Call again with project.";
      case NOTHING_OPEN -> "You are told when one opens.";

      case CLAIM_LOST -> "Stop work on it.";
      // Their cause says what to do.
      case RESERVED,
          UNKNOWN_ATTACHMENT,
          NOT_A_PERSON,
          BAD_REQUEST,
          BAD_ADDRESS,
          BAD_KEY,
          BAD_NAME,
          TOO_LARGE ->
          "";

      case HANDLE_EXPIRED -> cause.contains("join_project") ? "" : "Call join_project.";
      case HANDLE_REPLACED, HANDLE_RETIRED, ACCESS_REVOKED ->
          "Stop work for this project and tell the user. Do not join again unless they ask.";
      default ->
          problem.mayPass() || problem.code() == ErrorCode.RATE_LIMITED
              ? "Tell the user, or try again later."
              : "Tell the user.";
    };
  }

  /** With tools in place of the commands that have one, and with short ids. */
  static String reworded(String text) {
    return COMMAND_OR_ID
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(reword((Matcher) found)));
  }

  /** As {@link #reworded}, and without what still names a command or an option. */
  static String withoutCommands(String text) {
    StringBuilder kept = new StringBuilder();
    for (MatchResult sentence : SENTENCE.matcher(reworded(text)).results().toList()) {
      String words = sentence.group();
      if (!isForATerminal(words)) {
        kept.append(words);
      } else if (sentence.start() == 0) {
        // The first sentence has the cause, so its first clauses stay.
        kept.append(
            Stream.of(words.split("(?<=[,:;]) "))
                .takeWhile(clause -> !isForATerminal(clause))
                .collect(Collectors.joining(" "))
                .replaceFirst("[,:;]$", ". "));
      }
    }
    return kept.toString().strip();
  }

  private static boolean isForATerminal(String words) {
    return FOR_A_TERMINAL.matcher(words.replaceAll(THEIRS, "")).find();
  }

  private static String reword(Matcher found) {
    if (found.group("id") != null) {
      return Text.shortId(found.group());
    }
    String command =
        Objects.toString(found.group("command"), Objects.toString(found.group("bare"), ""));
    return TOOL_FOR_COMMAND.getOrDefault(command, found.group());
  }
}
