package dev.rollcall.client.swarm;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.swarm.Activity;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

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
  private static final Duration LOST_REPORTS_KEPT = Duration.ofDays(7);

  private final ProjectsClient client;
  private final String session;

  private final JsonFile lost;

  private Swarms(ProjectsClient client) {
    this.client = client;
    session = client.self().address().sessionId();
    lost = JsonFile.versioned(client.home().files().child("projects"), "unreported.json", 1);
  }

  public static Swarms of(Rollcall session) {
    return new Swarms(OpenSession.projectsOf(session));
  }

  /** This does not ask the broker. Its calls fail with {@code NO_SWARM} if the project has none. */
  public Swarm named(String project) {
    return new Swarm(client, ProjectNames.project(project));
  }

  /**
   * Says what the session's agent is doing, whether or not its project has a swarm. It counts as
   * being seen. If it fails, a controller in this home leaves the agent alone until it is idle
   * again.
   */
  public void report(Activity activity) {
    Activity checked = activity.checked();
    SavedHandle handle = client.link().requireHandle();
    if (checked.kind() == Activity.Kind.IDLE && lostReports().containsKey(session)) {
      editLost(sessions -> sessions.remove(session));
    }
    try {
      client.link().post(handle, "/api/activity", checked);
    } catch (RollcallException e) {
      boolean isOver = Joined.hasEnded(e) && !Joined.hasLapsed(e);
      if (checked.kind() != Activity.Kind.IDLE && !isOver) {
        editLost(sessions -> sessions.put(session, client.self().now()));
      }
      throw e;
    }
  }

  /** The sessions of this home that may be working unknown to the broker, and for how long. */
  public Map<String, Duration> lostReports() {
    long now = client.self().now();
    return lost.parse(
        json ->
            json.path("sessions")
                .propertyStream()
                .collect(
                    Collectors.toMap(
                        Map.Entry::getKey,
                        at -> Duration.ofMillis(Math.max(0, now - at.getValue().asLong())))));
  }

  private void editLost(Consumer<ObjectNode> change) {
    long oldest = client.self().now() - LOST_REPORTS_KEPT.toMillis();
    lost.edit(
        json ->
            change.accept(
                json.withObjectProperty("sessions").removeIf(at -> at.asLong() < oldest)));
  }
}
