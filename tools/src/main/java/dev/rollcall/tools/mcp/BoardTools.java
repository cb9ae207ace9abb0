package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.Tool.Parameter.optional;
import static dev.rollcall.tools.mcp.Tool.Parameter.required;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.conversation.Conversation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A lead's tools: they hand work out and follow it. A session that has not joined acts as its
 * member.
 */
final class BoardTools {
  private static final Tool.Parameter PROJECT = optional("project", "");
  private static final int RESULT_CHARACTERS = 200;
  private static final String WAITS = " yet, so it waits for one to join";

  private BoardTools() {}

  static List<Tool> all() {
    return List.of(
        new Tool(
                "board",
                "Show the project's broadcasts, requests, agents and reservations, or one in full by id.",
                List.of(optional("search", ""), optional("id", ""), PROJECT, Pages.PARAMETER),
                BoardTools::show)
            .that(Tool.Effect.READS),
        new Tool(
            "post_request",
            "Post a request to your project. The first line is its title. You are told the result: do not poll.",
            List.of(
                required("target", "cap:NAME, @MEMBER or PROJECT/AGENT"),
                required("text", ""),
                optional("after", "Ids to be done first. It gets their results").ofType("array"),
                optional("priority", "high, normal or low"),
                AttachmentTools.ATTACH,
                PROJECT),
            BoardTools::post),
        BroadcastTools.broadcast(),
        new Tool(
                "reassign_request",
                "Take your claimed, failed or expired request back and open it again, or cancel it.",
                List.of(
                    required("id", ""),
                    optional("target", ""),
                    optional("cancel", "").ofType("boolean"),
                    PROJECT),
                BoardTools::reassign)
            .that(Tool.Effect.DESTROYS));
  }

  private static String show(Conversation conversation, Call call) {
    Board board = boardOf(conversation, call);
    String id = call.optionalText("id");
    if (id != null) {
      return Pages.asked(call, Quote.WARNING, inFull(board, id));
    }
    Board.Overview overview = board.overview(call.optionalText("search"));
    List<String> lines = BroadcastTools.lines(overview, call.optionalText("search") != null);
    overview.requests().stream()
        .sorted(Comparator.comparing(request -> request.state().isFinal()))
        .forEach(request -> lines.add(line(request)));
    if (overview.requests().isEmpty()) {
      lines.add("No requests.");
    }
    overview.agents().forEach(agent -> lines.add(ProjectView.line(board.project(), agent)));
    long now = conversation.presence().now();
    overview.reservations().stream()
        .sorted(Comparator.comparing(Reservation::edit))
        .forEach(reservation -> lines.add(reservation.describe(now)));
    return Pages.asked(call, Quote.WARNING, lines);
  }

  private static String line(WorkRequest request) {
    StringBuilder line = new StringBuilder(ProjectView.label(request) + ": " + standing(request));
    line.append(", for ")
        .append(target(request))
        .append(", from ")
        .append(Quote.name(request.from()));
    if (request.member() == null) {
      line.append(" (UNVERIFIED)");
    }
    if (request.result() != null && !request.result().isEmpty()) {
      line.append(", result ").append(Quote.field(request.result(), RESULT_CHARACTERS));
    } else if (request.reason() != null && !request.state().isFinal()) {
      line.append(", was released for ").append(Quote.field(request.reason(), RESULT_CHARACTERS));
    }
    if (!request.allFiles().isEmpty()) {
      line.append(", has files for fetch_attachment");
    }
    return line.toString();
  }

  private static List<String> inFull(Board board, String id) {
    try {
      return inFull(board.request(id));
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.UNKNOWN_REQUEST) {
        throw e;
      }
      return BroadcastTools.inFull(board.broadcasts().find(id).orElseThrow(() -> e));
    }
  }

  private static List<String> inFull(WorkRequest request) {
    List<String> lines =
        new ArrayList<>(List.of(ProjectView.heading(request) + ", " + standing(request) + ":"));
    lines.addAll(AttachmentTools.listed(request.id(), request.allFiles()));
    lines.addAll(Quote.block(request.text()));
    if (request.reason() != null) {
      lines.add("It was released for this reason:");
      lines.addAll(Quote.block(request.reason()));
    }
    if (request.result() != null) {
      lines.add("Its result:");
      lines.addAll(Quote.block(request.result()));
    }
    return lines;
  }

  private static String standing(WorkRequest request) {
    return request.state()
        + (request.holder() == null ? "" : " by " + Quote.name(request.holder()))
        + (request.state() == WorkRequest.State.BLOCKED
            ? request.after().stream()
                .map(Text::shortId)
                .collect(Collectors.joining(" ", " until after ", ""))
            : "")
        + (request.priority() == Priority.NORMAL ? "" : ", " + request.priority() + " priority");
  }

  private static String post(Conversation conversation, Call call) {
    NewRequest wanted =
        NewRequest.of(call.text("target"), call.text("text"))
            .attaching(AttachmentTools.attachedBy(call))
            .withAfter(call.texts("after"))
            .withPriority(Priority.parse(call.text("priority", "normal")));
    Board board = boardOf(conversation, call);
    WorkRequest request = posting(() -> board.post(wanted));
    return "Request %s is %s. %s%s"
        .formatted(
            ProjectView.label(request),
            standing(request),
            board.agent().isPresent()
                ? "Its result comes through receive_messages."
                : "You have not joined, so its result shows only on the board.",
            warningIfNobodyAnswers(board, request.target(), WAITS));
  }

  /** A post whose answer was lost may be on the board, and a blind second try would double it. */
  static <T> T posting(Supplier<T> post) {
    try {
      return post.get();
    } catch (RollcallException e) {
      throw e.mayHaveLanded()
          ? e.code()
              .because(
                  e.getMessage()
                      + " It may be posted all the same: call board before you repeat it.",
                  e)
          : e;
    }
  }

  private static String reassign(Conversation conversation, Call call) {
    String target = call.optionalText("target");
    if (call.flag("cancel") && target != null) {
      throw ErrorCode.BAD_REQUEST.because("Give target or cancel, not both.");
    }
    Board board = boardOf(conversation, call);
    if (call.flag("cancel")) {
      return "Request " + ProjectView.label(board.cancel(call.text("id"))) + " is cancelled.";
    }
    WorkRequest request = board.reassign(call.text("id"), target);
    return "Request %s is %s, for %s.%s"
        .formatted(
            ProjectView.label(request),
            standing(request),
            target(request),
            warningIfNobodyAnswers(board, request.target(), WAITS));
  }

  static String warningIfNobodyAnswers(Board board, String target, String outcome) {
    try {
      return board.hasAgentFor(target)
          ? ""
          : " No agent answers to " + Quote.name(target) + outcome + ".";
    } catch (RollcallException e) {
      // It is posted, and an error would have it posted again.
      return "";
    }
  }

  private static String target(WorkRequest request) {
    return Quote.name(request.target());
  }

  private static Board boardOf(Conversation conversation, Call call) {
    return conversation
        .presence()
        .projects()
        .board(call.optionalText("project"), call.optionalText("target"));
  }
}
