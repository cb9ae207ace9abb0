package dev.rollcall.client.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.swarm.Activity;

/**
 * A session's way to swarms. Safe for many threads; it ends with the session.
 *
 * <pre>{@code
 * Swarms swarms = Swarms.of(session);
 * swarms.report(Activity.waiting(Duration.ofMinutes(45)));
 * SwarmRecord web = swarms.named("web").record();
 * }</pre>
 */
public final class Swarms {

  private final ProjectsClient client;
  private final String session;

  private final LostReports lost;
  private final Projects projects;

  private Swarms(ProjectsClient client, Projects projects) {
    this.client = client;
    this.projects = projects;
    session = client.self().address().sessionId();
    lost = new LostReports(client.home());
  }

  public static Swarms of(Rollcall session) {
    return new Swarms(OpenSession.projectsOf(session), Projects.of(session));
  }

  /** This does not ask the broker. Its calls fail with {@code NO_SWARM} if the project has none. */
  public Swarm named(String project) {
    return new Swarm(client, projects, ProjectNames.project(project));
  }

  /**
   * Says what the session's agent is doing, whether or not its project has a swarm. It counts as
   * being seen. If it fails, a controller of this home or this seat leaves the agent alone until it
   * is idle again.
   */
  public void report(Activity activity) {
    Activity checked = activity.checked();
    SavedHandle handle = client.link().requireHandle();
    if (checked.kind() == Activity.Kind.IDLE) {
      lost.remove(session, client.self().now());
    }
    try {
      post(handle, checked);
    } catch (RollcallException e) {
      boolean isOver = Joined.hasEnded(e) && !Joined.hasLapsed(e);
      if (checked.kind() != Activity.Kind.IDLE && !isOver) {
        lost.add(session, client.self().now());
      }
      throw e;
    }
  }

  private void post(SavedHandle handle, Activity activity) {
    String prompt = activity.prompt();
    if (prompt == null) {
      client.link().post(handle, "/api/activity", activity);
      return;
    }
    client
        .logs()
        .sealing(
            client.link().relay(handle),
            handle.joined().project(),
            texts -> {
              client
                  .link()
                  .post(
                      handle,
                      "/api/activity",
                      new SwarmTexts(texts).sealPrompt(handle.joined().name(), prompt));
              return texts;
            });
  }
}
