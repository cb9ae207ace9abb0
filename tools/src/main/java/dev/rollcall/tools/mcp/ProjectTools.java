package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.Tool.Parameter.optional;
import static dev.rollcall.tools.mcp.Tool.Parameter.required;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Reservations;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.conversation.ProjectPresence;
import dev.rollcall.tools.projects.Remotes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The tools for a name in a project, and for the files that it reserves. None of them admits
 * anybody.
 */
final class ProjectTools {

  private static final int CLAIMS_SHOWN = 20;

  private static final int PATTERNS_SHOWN = 10;

  private ProjectTools() {}

  static List<Tool> all() {

    return List.of(
        new Tool(
                "join_project",
                "Take a name in a project when the user asks. It replaces any session of that name.",
                List.of(
                    optional("project", "Default: this checkout's"),
                    required("name", ""),
                    optional("caps", "Capabilities, such as review").ofType("array"),
                    optional("card", "What you do"),
                    optional("managed", "A swarm may retire you").ofType("boolean")),
                ProjectTools::join)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool("leave_project", "Go offline in your project.", List.of(), ProjectTools::leave)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool(
            "reserve",
            "Warn other agents off files that you will change. Repeat to renew.",
            List.of(
                optional("patterns", "Paths or globs").ofType("array"),
                optional("reason", ""),
                optional("minutes", "Default 60").ofType("integer"),
                optional("release", "Give those back, or all").ofType("boolean")),
            ProjectTools::reserve));
  }

  static Tool revokeBot() {
    return new Tool(
            "revoke_bot",
            "End a bot's access to a project for good. Only when the user asks.",
            List.of(required("project", ""), required("name", "")),
            (conversation, call) -> {
              Project project = conversation.presence().projects().named(call.text("project"));
              return "Revoked "
                  + Quote.field(project.revokeBot(call.text("name")).name(), 64)
                  + ".";
            })
        .that(Tool.Effect.DESTROYS);
  }

  private static String join(Conversation conversation, Call call) {
    Context context = call.context();
    Joining joining =
        new Joining(
            call.text("name"),
            call.optionalTexts("caps"),
            call.optionalText("card"),
            call.flag("managed"),
            context.variable("ROLLCALL_REPO_TOKEN"));
    ProjectPresence presence = conversation.presence();
    String project = call.optionalText("project");

    Agent agent =
        project != null
            ? presence.projects().join(project, joining)
            : presence.projects().join(() -> Remotes.of(context.cwd(), context.env()), joining);
    presence.noteJoined();
    Joined joined = agent.joined().orElseThrow();
    return "You are "
        + joined
        + ". Call board to catch up."
        + claimsOf(agent)
        + BroadcastTools.pinsOf(agent);
  }

  private static String claimsOf(Agent agent) {
    try {
      List<WorkRequest> held = agent.claims(CLAIMS_SHOWN);
      return held.isEmpty()
          ? ""
          : held.stream()
              .map(ProjectView::label)
              .collect(
                  Collectors.joining(
                      ", ",
                      "\nYou already hold ",
                      ". Finish or release that first; claim_request shows it in full."));
    } catch (RollcallException e) {
      // The join stands, and discover lists them too.
      return "";
    }
  }

  private static String leave(Conversation conversation, Call call) {
    agentOf(conversation).leave();
    return "You left. Mail waits for the name, and claims that you hold lapse within 30 minutes.";
  }

  private static String reserve(Conversation conversation, Call call) {
    Path folder = call.context().cwd();
    Reservations reservations = agentOf(conversation).reservations();
    List<String> patterns = call.texts("patterns");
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
    List<Reservation> taken = reservations.reserve(folder, patterns, ttl, call.text("reason", ""));
    return "You have %s for %s, or until your claim ends."
        .formatted(named(taken), Units.count(ttl.toMinutes(), "minute"));
  }

  private static String named(List<Reservation> reservations) {
    return Units.firstOf(
        reservations.stream().map(it -> Quote.field(it.pattern(), 200)).toList(),
        PATTERNS_SHOWN,
        ", ");
  }

  /**
   * The library's own refusal would send the model to the command line, and so to another session.
   */
  static Joined joinedAs(Conversation conversation) {
    return conversation
        .presence()
        .agent()
        .joined()
        .orElseThrow(
            () -> ErrorCode.HANDLE_EXPIRED.because("You are in no project. Call join_project."));
  }

  static Agent agentOf(Conversation conversation) {
    joinedAs(conversation);
    return conversation.presence().agent();
  }
}
