package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.swarm.Activity;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** Fills the project "web" with managed agents that have finished a turn. */
final class Throng {
  private Throng() {}

  /** By the bare routes, since a handle file for each would take most of the time. */
  static void join(Rollcall owner, int agents) {
    Relay relay = OpenSession.projectsOf(owner).members().brokerOf("web");
    IntStream.range(0, agents)
        .parallel()
        .forEach(
            n -> {
              Object joining =
                  Joining.as("agent-" + n)
                      .withManaged(true)
                      .toJson()
                      .put("project", "web")
                      .put("session", UUID.randomUUID().toString());
              String handle =
                  relay.call(Relay.Call.post("/api/join", joining), Joined.class).handle();
              for (Activity report : List.of(Activity.turn(), Activity.idle())) {
                relay.call(Relay.Call.post("/api/activity", report).bearing(handle), Object.class);
              }
            });
  }
}
