package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's way into projects. Safe for many threads; it ends with the session.
 *
 * <pre>{@code
 * Agent agent = Projects.of(session).join("shop", Joining.as("reviewer").withCaps(List.of("review")));
 * while (agent.await(Duration.ofHours(12)) != Wake.TIMEOUT) {
 *   // Claim and complete what agent.requests(State.OPEN) lists, and read the mail.
 * }
 * }</pre>
 */
public final class Projects {
  private final Rollcall client;
  private final Brokers brokers;
  private final Agent agent;

  private Projects(Rollcall client) {
    this.client = client;
    this.brokers = new Brokers(client.foundation().relays());
    this.agent = new Agent(client);
  }

  /** Keep the result: its {@link #agent} remembers which mailbox it has attached to the session. */
  public static Projects of(Rollcall session) {
    return new Projects(session);
  }

  /** Makes a project on the first relay. Its first admin is this identity, under its own name. */
  public ProjectInfo create(String name) {
    return create(name, null, null);
  }

  /**
   * Makes a project that also admits whoever has access to a repository.
   *
   * @param minAccess write, unless it is given
   */
  public ProjectInfo create(
      String name, @Nullable Repository repo, @Nullable AccessLevel minAccess) {
    ObjectNode body =
        Json.object().put("name", ProjectNames.project(name)).put("member", client.home().name());
    body.putPOJO("repo", repo).putPOJO("min_access", minAccess);
    return brokers
        .relays()
        .all()
        .get(0)
        .call(Relay.Call.post("/api/projects", body), ProjectInfo.class);
  }

  /** This identity's projects, on the relays that answer. */
  public List<ProjectInfo> list() {
    Relays.Answers<ProjectInfo[]> answers =
        brokers
            .relays()
            .ask(
                Relays.Patience.BRIEF,
                relay -> relay.call(Relay.Call.get("/api/projects"), ProjectInfo[].class));
    answers.reach().require();
    return answers.values().stream().flatMap(Stream::of).toList();
  }

  public Project named(String name) {
    String project = ProjectNames.project(name);
    return new Project(client.foundation(), brokers.of(project), project);
  }

  /** The agent that this session is, or becomes by joining. */
  public Agent agent() {
    return agent;
  }

  /** Takes a name in a project. The session leaves any other that it had. */
  public Agent join(String project, Joining joining) {
    return join("project", ProjectNames.project(project), joining);
  }

  /**
   * Joins the project of the first of these repositories that has one, such as a checkout's
   * remotes.
   */
  public Agent join(List<Repository> repositories, Joining joining) {
    RollcallException failure =
        ErrorCode.UNKNOWN_PROJECT.because(
            "There is no repository to find a project by. Name the project.");
    for (int i = 0; i < repositories.size(); i++) {
      Repository repo = repositories.get(i);
      try {
        // A token is for one code host, and must not be shown to another.
        boolean sameHost = repo.host().equals(repositories.get(0).host());
        return join("repo", repo.toString(), sameHost ? joining : joining.withRepoToken(null));
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.UNKNOWN_PROJECT && e.code() != ErrorCode.NO_REPO_ACCESS) {
          throw e;
        }
        failure = i == 0 ? e : failure;
      }
    }
    throw failure;
  }

  /**
   * Sends to {@code PROJECT/AGENT}, and anything else as {@link Rollcall#send} does. A direct
   * message waits for the name, 72 hours unless the draft says otherwise. {@code PROJECT/@MEMBER}
   * answers a member who wrote without joining.
   */
  public Sent send(Draft draft) {
    return draft.to().contains("/")
        ? new DirectMessage(client, this, draft).send()
        : client.send(draft);
  }

  /**
   * Has one of the home's mailboxes take mail from the agents that the home has written to, so that
   * a member who has not joined can be answered without pairing. The session then reads it too.
   */
  public void takeAnswers(String sessionId) {
    client.mailboxes().attach(sessionId, new Answers(client, this)::nameOf);
  }

  private Agent join(String field, String value, Joining joining) {
    ObjectNode body =
        joining.toJson().put(field, value).put("session", client.address().sessionId());
    return brokers.firstThat(
        relay -> {
          if (joining.repoToken() != null && !relay.url().tls() && !relay.url().isLoopback()) {
            throw ErrorCode.BAD_URL.because(
                "A code host's token travels only over TLS or loopback, and "
                    + relay.url()
                    + " is neither. Unset ROLLCALL_REPO_TOKEN and ask for an invite, or reach the broker by https.");
          }
          Joined joined = relay.call(Relay.Call.post("/api/join", body), Joined.class);
          agent.become(joined, relay.url());
          return agent;
        });
  }
}
