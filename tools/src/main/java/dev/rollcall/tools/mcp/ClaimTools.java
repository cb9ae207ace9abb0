package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.mcp.ProjectTools.agentOf;
import static dev.rollcall.tools.mcp.Tool.Parameter.optional;
import static dev.rollcall.tools.mcp.Tool.Parameter.required;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.conversation.Conversation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A worker's tools: they take a request, and end the claim. */
final class ClaimTools {
  private static final Tool.Parameter ID = required("id", "");

  private ClaimTools() {}

  static List<Tool> all() {
    return List.of(
        new Tool(
            "claim_request",
            "Take a request, and read it, before you work on it.",
            List.of(optional("id", "Default: the next"), Pages.PARAMETER),
            ClaimTools::claim),
        new Tool("renew_claim", "Keep a claim 30 minutes more.", List.of(ID), ClaimTools::renew),
        new Tool(
            "release_request",
            "Give a claim back, and tell its author why.",
            List.of(ID, optional("reason", "")),
            ClaimTools::release),
        new Tool(
            "complete_request",
            "Finish your claim. Its author gets the result.",
            List.of(
                ID,
                optional("result", ""),
                optional("failed", "").ofType("boolean"),
                AttachmentTools.ATTACH),
            ClaimTools::complete));
  }

  private static String claim(Conversation conversation, Call call) {
    String id = call.optionalText("id");
    if (id == null && call.count("page") > 1) {
      throw ErrorCode.BAD_REQUEST.because(
          "A later page needs the id, or it would take another request.");
    }
    Agent agent = agentOf(conversation);
    WorkRequest request = id == null ? agent.claimNext() : agent.claim(id);
    List<String> lines =
        new ArrayList<>(AttachmentTools.listed(request.id(), request.attachments().files()));
    lines.addAll(Quote.block(request.text()));
    for (WorkRequest.Input input :
        Objects.requireNonNullElse(request.inputs(), List.<WorkRequest.Input>of())) {
      lines.add(
          "It comes after %s %s, whose %s was:"
              .formatted(
                  Text.shortId(input.id()),
                  Quote.field(input.title(), 80),
                  input.resultMember() == null ? "unverified result" : "result"));
      lines.addAll(Quote.block(Objects.toString(input.result(), "")));
      lines.addAll(AttachmentTools.listed(input.id(), input.attachments()));
    }
    String heading =
        "You hold this request. End it with complete_request or release_request, or it lapses in 30 minutes.\n"
            + Quote.WARNING
            + "\n"
            + ProjectView.heading(request)
            + ":";
    return Pages.asked(call, heading, lines, "id=" + Text.shortId(request.id()) + " and ");
  }

  private static String renew(Conversation conversation, Call call) {
    WorkRequest request = agentOf(conversation).renew(call.text("id"));
    return "Request " + ProjectView.label(request) + " is yours for 30 minutes more.";
  }

  private static String release(Conversation conversation, Call call) {
    String reason = call.text("reason", "");
    WorkRequest request = agentOf(conversation).release(call.text("id"), reason);
    return "Request "
        + ProjectView.label(request)
        + " is no longer yours, and will not be offered to you again.";
  }

  private static String complete(Conversation conversation, Call call) {
    Agent agent = agentOf(conversation);
    String id = call.text("id");
    String result = call.text("result", "");
    List<Path> files = AttachmentTools.attachedBy(call);
    WorkRequest request =
        call.flag("failed") ? agent.fail(id, result, files) : agent.complete(id, result, files);
    // A request is offered once, so an agent that took one of several is reminded of the rest.
    String done = "Request %s is %s.".formatted(ProjectView.label(request), request.state());
    return ProjectView.reminder(agent).map(line -> done + "\n" + line).orElse(done);
  }
}
