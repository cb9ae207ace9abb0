package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.Tool.Parameter.optional;
import static dev.rollcall.tools.mcp.Tool.Parameter.required;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.conversation.ProjectPresence;
import dev.rollcall.tools.projects.Remotes;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The tools for a name in a project and for its pool of work. None of them admits anybody. */
final class ProjectTools {
  private static final Tool.Parameter ID = required("id", "");

  private static final int CLAIMS_SHOWN = 20;

  private final Context context;

  private ProjectTools(Context context) {
    this.context = context;
  }

  static List<Tool> all(Context context) {
    ProjectTools tools = new ProjectTools(context);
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
                tools::join)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool("leave_project", "Go offline in your project.", List.of(), ProjectTools::leave)
            .that(Tool.Effect.CHANGES_AGENT),
        new Tool(
            "post_request",
            "Offer work to your project. The first line is its title. You are told the result: do not poll.",
            List.of(required("target", "cap:NAME or @MEMBER"), required("text", "")),
            ProjectTools::post),
        new Tool(
            "claim_request",
            "Take a request, and read it, before you work on it.",
            List.of(ID, Pages.PARAMETER),
            ProjectTools::claim),
        new Tool("renew_claim", "Keep a claim 30 minutes more.", List.of(ID), ProjectTools::renew),
        new Tool("release_request", "Give a claim back.", List.of(ID), ProjectTools::release),
        new Tool(
            "complete_request",
            "Finish your claim. Its author gets the result.",
            List.of(ID, optional("result", ""), optional("failed", "").ofType("boolean")),
            ProjectTools::complete));
  }

  static Tool revokeBot() {
    return new Tool(
            "revoke_bot",
            "End a bot's access to a project for good. Only when the user asks.",
            List.of(required("project", ""), required("name", "")),
            (conversation, call) -> {
              Project project = conversation.membership().projects().named(call.text("project"));
              return "Revoked "
                  + Quote.field(project.revokeBot(call.text("name")).name(), 64)
                  + ".";
            })
        .that(Tool.Effect.DESTROYS);
  }

  private String join(Conversation conversation, Call call) {
    Joining joining =
        new Joining(
            call.text("name"),
            call.optionalTexts("caps"),
            call.optionalText("card"),
            call.flag("managed"),
            context.variable("ROLLCALL_REPO_TOKEN"));
    ProjectPresence membership = conversation.membership();
    String project = call.optionalText("project");

    Agent agent =
        project != null
            ? membership.projects().join(project, joining)
            : membership.projects().join(() -> Remotes.of(context.cwd(), context.env()), joining);
    membership.noteJoined();
    Joined joined = agent.joined().orElseThrow();
    return "You are "
        + joined
        + ". The discover tool lists its agents and requests."
        + claimsOf(agent, joined);
  }

  private static String claimsOf(Agent agent, Joined joined) {
    try {
      List<WorkRequest> held =
          agent.requests(
              WorkRequest.State.CLAIMED,
              request -> joined.name().equals(request.holder()),
              CLAIMS_SHOWN);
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

  private static String post(Conversation conversation, Call call) {
    WorkRequest request = agentOf(conversation).post(call.text("target"), call.text("text"));
    return "Request "
        + Text.shortId(request.id())
        + " is open. Its result comes through receive_messages.";
  }

  private static String claim(Conversation conversation, Call call) {
    WorkRequest request = agentOf(conversation).claim(call.text("id"));
    String heading =
        "You hold this request. End it with complete_request or release_request: left alone, the claim lapses in 30 minutes.\n"
            + Quote.WARNING
            + "\n"
            + ProjectView.heading(request)
            + ":";
    return Pages.asked(call, heading, Quote.block(request.text()));
  }

  private static String renew(Conversation conversation, Call call) {
    return "Request "
        + Text.shortId(agentOf(conversation).renew(call.text("id")).id())
        + " is yours for 30 minutes more.";
  }

  private static String release(Conversation conversation, Call call) {
    return "Request "
        + Text.shortId(agentOf(conversation).release(call.text("id")).id())
        + " is no longer yours.";
  }

  private static String complete(Conversation conversation, Call call) {
    Agent agent = agentOf(conversation);
    String id = call.text("id");
    String result = Objects.requireNonNullElse(call.optionalText("result"), "");
    WorkRequest request = call.flag("failed") ? agent.fail(id, result) : agent.complete(id, result);
    // A request is offered once, so an agent that took one of several is reminded of the rest.
    String done =
        "Request %s is %s, and its author is told."
            .formatted(Text.shortId(request.id()), request.state());
    return ProjectView.reminder(agent).map(line -> done + "\n" + line).orElse(done);
  }

  /**
   * The library's own refusal would send the model to the command line, and so to another session.
   */
  static Joined joinedAs(Conversation conversation) {
    return conversation
        .membership()
        .agent()
        .joined()
        .orElseThrow(() -> ErrorCode.HANDLE_EXPIRED.because("You are in no project."));
  }

  private static Agent agentOf(Conversation conversation) {
    joinedAs(conversation);
    return conversation.membership().agent();
  }
}
