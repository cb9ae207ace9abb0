package dev.rollcall.tools.mcp;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import dev.rollcall.tools.conversation.ProjectPresence;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * What the mail tools say of the agent's project. They work without one, so trouble with it is a
 * line of the result. Names come from the broker, and are checked or quoted.
 */
final class ProjectView {
  private static final int LISTED_REQUESTS = 50;
  private static final int REMINDED_REQUESTS = 3;

  private ProjectView() {}

  /**
   * For {@code discover}: what it holds, what is open, and who else is there.
   *
   * @param whereabouts ends the line of an agent
   */
  static List<String> overview(ProjectPresence presence, Function<AgentInfo, String> whereabouts) {
    Agent agent = presence.agent();
    List<String> lines = new ArrayList<>();
    try {
      Joined own = agent.joined().orElse(null);
      if (own == null) {
        return lines;
      }
      List<WorkRequest> held = agent.claims(LISTED_REQUESTS);
      List<WorkRequest> open = agent.requests(State.OPEN, request -> true, LISTED_REQUESTS);
      lines.add("You are the agent " + own + ".");
      held.forEach(request -> lines.add(line(request, "yours")));
      open.forEach(request -> lines.add(line(request, "open")));
      if (open.size() == LISTED_REQUESTS) {
        lines.add("Only the oldest " + LISTED_REQUESTS + " open requests are listed.");
      }
      presence.projects().named(own.project()).agents().stream()
          .filter(other -> !other.name().equals(own.name()))
          .sorted(Comparator.comparing(AgentInfo::state))
          .forEach(other -> lines.add(line(own.project(), other) + whereabouts.apply(other)));
    } catch (RollcallException e) {
      lines.add(trouble(e));
    }
    return lines;
  }

  /** Brings the project's notices up to date, which withdraws the offers that others took. */
  static Optional<String> collect(Agent agent) {
    try {
      agent.joined().ifPresent(own -> agent.collect());
      return Optional.empty();
    } catch (RollcallException e) {
      return Optional.of(trouble(e));
    }
  }

  /** Names the oldest requests that the agent could claim, if there are any. */
  static Optional<String> reminder(Agent agent) {
    try {
      List<WorkRequest> open =
          agent.joined().isEmpty() ? List.of() : agent.offers(REMINDED_REQUESTS + 1);
      String named =
          open.stream()
              .limit(REMINDED_REQUESTS)
              .map(ProjectView::label)
              .collect(Collectors.joining(", "));
      return open.isEmpty()
          ? Optional.empty()
          : Optional.of(
              "Open to you, for claim_request: "
                  + named
                  + (open.size() > REMINDED_REQUESTS ? ", and more." : "."));
    } catch (RollcallException e) {
      return Optional.of(trouble(e));
    }
  }

  static String heading(WorkRequest request) {
    return "Request %s for %s from %s (%s)"
        .formatted(
            Text.shortId(request.id()),
            Quote.name(request.target()),
            Quote.name(request.from()),
            request.member() == null
                ? "UNVERIFIED: no member is known by its key"
                : "verified, of " + Quote.name(request.member()));
  }

  /** Its short id and its title. */
  static String label(WorkRequest request) {
    return Text.shortId(request.id()) + " " + Quote.field(request.title(), 80);
  }

  private static String line(WorkRequest request, String standing) {
    return heading(request) + ", " + standing + ": " + Quote.field(request.text(), 200);
  }

  static String line(String project, AgentInfo agent) {
    StringBuilder line =
        new StringBuilder(project + "/" + ProjectNames.agent(agent.name()) + ": " + agent.state());
    line.append(agent.silent() ? ", silent" : "")
        .append(agent.wakeable() ? ", wakeable" : ", not wakeable");
    if (!agent.holds().isEmpty()) {
      line.append(", holds ")
          .append(
              Quote.field(
                  agent.holds().stream().map(Text::shortId).collect(Collectors.joining(" ")), 100));
    }
    if (agent.prompt() != null) {
      line.append(", asks its user ").append(Quote.field(agent.prompt(), 100));
    }
    line.append(", of ").append(Quote.field("@" + agent.owner(), 70));
    if (!agent.caps().isEmpty()) {
      line.append(", can ").append(Quote.field(String.join(" ", agent.caps()), 300));
    }
    if (!agent.card().isEmpty()) {
      line.append(": ").append(Quote.field(agent.card(), 300));
    }
    return line.toString();
  }

  private static String trouble(RollcallException failure) {
    return "Your project did not answer. " + ToolWords.explain(failure, 200);
  }
}
