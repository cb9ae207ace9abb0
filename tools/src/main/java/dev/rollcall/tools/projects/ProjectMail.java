package dev.rollcall.tools.projects;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.MailLayer;
import dev.rollcall.tools.relay.Mails;
import java.util.Optional;

/** Direct messages and the broker's notices, in the relay's own commands. */
public final class ProjectMail implements MailLayer {
  @Override
  public Sent send(Rollcall client, Draft draft) {
    return Projects.of(client).send(draft);
  }

  @Override
  public Optional<String> describe(Draft draft, Sent sent) {
    if (!draft.to().contains("/") || sent.status() == Status.PENDING) {
      return Optional.empty();
    }
    String whereabouts =
        sent.presence() == Presence.LIVE || sent.ageMs() == null
            ? "."
            : ", which is offline and was last seen "
                + Units.ago(sent.ageMs())
                + ". It waits for the name.";
    return Optional.of(
        "Queued " + Mails.shortId(sent.id()) + " for " + Naming.fold(draft.to()) + whereabouts);
  }

  @Override
  public Optional<String> nameOf(Rollcall client, Address mailbox) {
    return Projects.of(client)
        .agent()
        .joined()
        .filter(own -> own.address().equals(mailbox))
        .map(Joined::toString);
  }

  /** The session's own mail needs no handle, so trouble with one is only mentioned. */
  @Override
  public void collect(Rollcall client, Context context) {
    Agent agent = agentOf(client);
    try {
      if (agent.joined().isPresent()) {
        agent.collect();
        agent.heartbeat();
      }
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.RELAY_UNREACHABLE) {
        context.note(e.getMessage());
      }
    }
  }

  @Override
  public void follow(Rollcall client, Context context) {
    agentOf(client).follow(ended -> context.note(ended.getMessage()));
  }

  private static Agent agentOf(Rollcall client) {
    Projects projects = Projects.of(client);
    projects.takeAnswers(client.address().sessionId());
    return projects.agent();
  }
}
