package dev.rollcall.client.projects;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.projects.Acquaintances;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Mail for a name in a project: the relay's own sealed mail, between agents' addresses. */
final class DirectMessage {

  private final Rollcall client;
  private final Projects projects;
  private final Draft draft;
  private final String project;
  private final String name;
  private final Acquaintances known;

  DirectMessage(Rollcall client, Projects projects, Draft draft) {
    String[] parts = draft.to().split("/", 2);

    if (draft.session() != null) {
      throw ErrorCode.BAD_REQUEST.because(
          "Mail for an agent goes to whichever session has its name, so it takes no session.");
    }
    this.client = client;
    this.projects = projects;
    this.draft = draft;
    this.project = ProjectNames.project(parts[0]);
    this.name =
        parts[1].startsWith("@") ? ProjectNames.target(parts[1]) : ProjectNames.agent(parts[1]);
    this.known = new Acquaintances(client.foundation().files(), project);
  }

  Sent send() {
    Joined own =
        projects.agent().joined().filter(joined -> joined.project().equals(project)).orElse(null);
    AgentInfo target;
    try {
      if (own != null) {
        noteWork();
      }
      if (name.startsWith("@")) {
        return post(new Answers(client, projects).addressFor(project, draft), own);
      }
      target = projects.named(project).trustedAgent(name);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.UNKNOWN_AGENT) {
        known.forgetAddress(name);
      }
      Address last =
          known
              .addressOf(name)
              .filter(address -> e.code() == ErrorCode.RELAY_UNREACHABLE)
              .orElseThrow(() -> e);
      return post(last, own);
    }
    known.noteAddress(name, target.address());
    Sent sent = post(target.address(), own);
    Presence presence =
        target.state() != AgentInfo.State.OFFLINE
            ? Presence.LIVE
            : target.ageMs() < Limits.STALE_MS ? Presence.AWAY : Presence.STALE;
    return new Sent(
        sent.id(), sent.to(), sent.status(), presence, target.ageMs(), null, sent.reason());
  }

  private void noteWork() {
    try {
      projects.agent().active();
    } catch (RollcallException e) {
      // After a lapse the name is still this session's, and answers wait for it.
      if (!Joined.hasLapsed(e)) {
        throw e;
      }
    }
  }

  private Sent post(Address to, @Nullable Joined own) {
    Duration ttl =
        Objects.requireNonNullElse(draft.ttl(), Duration.ofMillis(ProjectLimits.DEFAULT_TTL_MS));
    return client.send(
        new Draft(
            to.toString(),
            draft.text(),
            null,
            draft.inReplyTo(),
            ttl,
            own == null ? null : own.address().sessionId(),
            project + "/" + name));
  }
}
