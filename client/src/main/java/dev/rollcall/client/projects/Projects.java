package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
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
  private final ProjectsClient client;

  private Projects(ProjectsClient client) {
    this.client = client;
  }

  /** A view: all that it knows is the session's. */
  public static Projects of(Rollcall session) {
    return new Projects(OpenSession.projectsOf(session));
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
    return client
        .relays()
        .all()
        .get(0)
        .call(Relay.Call.post("/api/projects", body), ProjectInfo.class);
  }

  /** This identity's projects, on the relays that answer. */
  public List<ProjectInfo> list() {
    Relays.Answers<ProjectInfo[]> answers =
        client
            .relays()
            .ask(
                Relays.Patience.BRIEF,
                relay -> relay.call(Relay.Call.get("/api/projects"), ProjectInfo[].class));
    answers.reach().require();
    return answers.values().stream().flatMap(Stream::of).toList();
  }

  public Project named(String name) {
    return new Project(client, ProjectNames.project(name));
  }

  /** The agent that this session is, or becomes by joining. */
  public Agent agent() {
    return new Agent(client);
  }

  /** Takes a name in a project. The session leaves any other that it had. */
  public Agent join(String project, Joining joining) {
    String name = ProjectNames.project(project);
    client
        .link()
        .refuseASeat(seat -> !seat.project().equals(name) || !seat.name().equals(joining.name()));
    return join("project", name, joining);
  }

  /**
   * Joins the project of the first of these repositories that has one, such as a checkout's
   * remotes. A seat joins its own, and looks for none.
   */
  public Agent join(Supplier<List<Repository>> found, Joining joining) {
    Optional<Joined> seat = client.link().seat();
    if (seat.isPresent()) {
      return join(seat.get().project(), joining);
    }
    List<Repository> repositories = found.get();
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

  private Agent join(String field, String value, Joining joining) {
    ObjectNode body =
        joining.toJson().put(field, value).put("session", client.self().address().sessionId());
    return Brokers.firstThat(
        client.relays(),
        relay -> {
          if (joining.repoToken() != null && !relay.url().tls() && !relay.url().isLoopback()) {
            throw ErrorCode.BAD_URL.because(
                "A code host's token travels only over TLS or loopback, and "
                    + relay.url()
                    + " is neither. Unset ROLLCALL_REPO_TOKEN and ask for an invite, or reach the broker by https.");
          }
          relay.require(Feature.NEWS_FACTS);
          Joined joined = relay.call(Relay.Call.post("/api/join", body), Joined.class);
          if (!joined.name().equals(joining.name())
              || (field.equals("project") && !joined.project().equals(value))) {
            throw ErrorCode.RELAY_REFUSED.because(
                "The broker answered with " + joined + ", which was not asked for.");
          }
          client.link().become(joined, relay);
          client.members().refresh(relay, new SavedHandle(joined, relay.url()).project());
          return agent();
        });
  }
}
