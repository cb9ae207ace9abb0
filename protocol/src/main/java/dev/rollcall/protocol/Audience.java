package dev.rollcall.protocol;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Who reads an error or a notice. Each is written once, for a person, with commands in backticks. A
 * model gets the tool that does the same, and a Java caller the method.
 */
public enum Audience {
  /** At a terminal or the dashboard. */
  PERSON,
  /** Over MCP. */
  MODEL,
  JAVA;

  /** A regular expression for others' words: a JSON string, or a line that a notice quotes. */
  public static final String QUOTED = "\"(?:[^\"\\\\\\n]|\\\\.)*+\"|(?m:^> .*)";

  // Groups: "Run ", a command, its second word, and the one command that notices leave unmarked.
  private static final Pattern COMMAND =
      Pattern.compile(
          QUOTED + "|([Rr]un )?`rollcall ([a-z-]+)( [a-z]+)?[^`]*`|rollcall (resend) \\w+");
  private static final Pattern ID = Pattern.compile(QUOTED + "|(?<![\\w#])([0-9a-f]{32})\\b");

  /** A command, its tool and its method. A dash stands for none. */
  private static final String EQUIVALENTS =
      """
      agents          | discover         | Project.agents
      attention       | -                | Person.attention
      board           | board            | Board.overview
      cancel          | reassign_request | Board.cancel
      claim           | claim_request    | Agent.claim
      complete        | complete_request | Agent.complete
      device invite   | -                | Devices.invite
      device list     | -                | Devices.list
      device trust    | -                | Devices.trust
      discover        | discover         | Rollcall.discover
      fetch           | fetch_attachment | Projects.fetch
      history         | history          | Rollcall.history
      inbox           | receive_messages | Rollcall.receive
      join            | join_project     | Projects.join
      notify          | -                | Person.setNotifier
      pair list       | -                | Pairing.requests
      pair request    | -                | Pairing.request
      peer list       | -                | Peers.list
      project create  | -                | Projects.create
      project list    | -                | Projects.list
      project members | -                | Project.members
      project release | -                | Project.release
      project remove  | -                | Project.remove
      project seal    | -                | Project.seal
      project trust   | -                | Project.trust
      reassign        | reassign_request | Board.reassign
      release         | release_request  | Agent.release
      renew-claim     | renew_claim      | Agent.renew
      request         | post_request     | Board.post
      requests        | board            | Board.forEachRequest
      reservations    | board            | Reservations.list
      reserve         | reserve          | Reservations.reserve
      resend          | send_message     | Rollcall.resend
      send            | send_message     | Rollcall.send
      status          | history          | Rollcall.status
      unpin           | broadcast        | Broadcasts.unpin
      wait            | receive_messages | Agent.await
      """;

  /** This audience's name for each command that it has one for. */
  public Map<String, String> equivalents() {
    Map<String, String> names = new HashMap<>();
    for (String row : this == PERSON ? List.<String>of() : EQUIVALENTS.lines().toList()) {
      String[] cells = row.split(" *\\| *", -1);
      String name = cells[this == MODEL ? 1 : 2];
      if (!name.equals("-")) {
        names.put(cells[0], name);
      }
    }
    return names;
  }

  /** A failure's cause and the next step: its own, or else the usual one for its code. */
  public String explain(RollcallException failure) {
    String cause = reword(failure.getMessage());
    boolean namesACommand =
        this == MODEL
            ? !cause.equals(failure.getMessage())
            : failure.getMessage().contains("`rollcall ");
    String step = namesACommand ? null : usualStep(failure.code());
    return step == null ? cause : cause + (cause.matches("(?s).*[.?]") ? " " : ". ") + reword(step);
  }

  /** A notice from Rollcall, with short ids unless two would then look alike. */
  public String notice(String text) {
    String words = reword(text);
    List<String> ids =
        ID.matcher(words)
            .results()
            .map(id -> id.group(1))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    return ids.stream().map(Text::shortId).distinct().count() < ids.size()
        ? words
        : ID.matcher(words)
            .replaceAll(
                id ->
                    Matcher.quoteReplacement(
                        id.group(1) == null ? id.group() : Text.shortId(id.group())));
  }

  /** Null for a code whose every detail must say the next step itself. */
  public static @Nullable String usualStep(ErrorCode code) {
    return switch (code) {
      case UNKNOWN_PEER -> "Run `rollcall discover` for the names.";
      case UNKNOWN_MESSAGE -> "Run `rollcall history` for the ids.";
      case UNKNOWN_PROJECT -> "Run `rollcall project list` to see yours.";
      case UNKNOWN_MEMBER -> "Run `rollcall project members` for the names.";
      case UNKNOWN_AGENT -> "Run `rollcall agents` to see who is there.";
      case UNKNOWN_REQUEST, NOT_ELIGIBLE, ALREADY_CLAIMED, REQUEST_BLOCKED, REQUEST_CLOSED ->
          "Run `rollcall requests` to see what is open.";
      case NOTHING_OPEN -> "Run `rollcall wait` to hear when one opens.";
      case DEVICE_REVOKED -> "Its owner sees the other devices with `rollcall device list`.";
      case ACCESS_REVOKED -> "Ask an admin of the project if that is a mistake.";
      case ASK_FAILED, ASK_TIMED_OUT -> "Ask again if you still need an answer.";
      case NOTIFY_FAILED -> "Mend it, or set another with `rollcall notify`.";
      case RELAY_UNREACHABLE, NOT_A_RELAY -> "If it goes on, run `rollcall doctor`.";
      case RELAY_REFUSED, BAD_SIGNATURE, BAD_SEAL, BAD_ENTRY, WRONG_KEY ->
          "If it happens again, tell the broker's operator.";
      case CLOSED -> "Start again to go on.";
      case INTERNAL -> "Report it to Rollcall's maintainers.";
      default -> null;
    };
  }

  private String reword(String text) {
    return this == PERSON || !text.contains("rollcall ")
        ? text
        : COMMAND.matcher(text).replaceAll(found -> Matcher.quoteReplacement(reword(found)));
  }

  private String reword(MatchResult found) {
    String command = Objects.toString(found.group(2), Objects.toString(found.group(4), ""));
    Map<String, String> names = equivalents();
    String name = names.getOrDefault(command + found.group(3), names.getOrDefault(command, ""));
    if (name.isEmpty()) {
      return found.group();
    }
    return found.group(1) == null
        ? name
        : (found.group(1).startsWith("R") ? "Call " : "call ") + name;
  }
}
