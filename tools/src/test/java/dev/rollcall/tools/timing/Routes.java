package dev.rollcall.tools.timing;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.projects.AgentLink;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.swarm.Activity;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * One request each, with the parsing of its reply. The other routes are timed through the library
 * call or the command that uses them.
 */
final class Routes extends Script {
  private static final String WEB = "/api/projects/web";

  Routes() {
    super(5, 15);
    relay();
    for (String path :
        List.of(
            "/api/projects",
            WEB,
            WEB + "/members",
            WEB + "/agents",
            WEB + "/agents/agent-7",
            WEB + "/requests",
            WEB + "/requests?state=open",
            WEB + "/requests?state=claimed",
            WEB + "/log",
            WEB + "/swarm",
            WEB + "/swarm/snapshot",
            "/openapi.json")) {
      time("`GET " + path + "`", site -> site.relay.call(Relay.Call.get(path), Object.class));
    }
    asAgent("/api/heartbeat", site -> Map.of());
    asAgent("/api/presence", site -> Map.of("status", "idle"));
    asAgent("/api/activity", site -> Activity.turn());
    asAgent("/api/author", site -> Map.of("address", site.client.address()));
    asAgent("/api/wait", site -> Map.of("as", "working", "wait_ms", 0));
    asAgent("/api/notices", site -> Map.of());
  }

  @Override
  void setUp(Site site) {
    site.queueFor("full");
  }

  private void relay() {
    time("`GET /healthz`", site -> site.relay.time());
    time("`GET /metrics`", site -> site.relay.stream(Relay.Call.get("/metrics"), line -> {}));
    time("`POST /login`", site -> site.relay.login());
    time(
        "`POST /announce`",
        site ->
            site.relay.announce(
                Neighbours.announcement(((HomeFolder) site.client.home()).key(), "full", 1)));
    time("`GET /roster`", site -> site.relay.roster(null));
    time("`GET /roster?pubkey=`", site -> site.relay.roster(full(site).pubkey()));
    time("`POST /unregister`", site -> site.relay.unregister(full(site)));
    time("`POST /send`", site -> site.relay.send(List.of(site.neighbours.parcel(full(site), 1))));
    time(
        "`POST /recv`",
        site -> {
          Object query = Map.of("me", full(site), "max", 1, "wait_ms", 0);
          JsonNode page = site.relay.call(Relay.Call.post("/recv", query), JsonNode.class);
          site.id = Json.text(page, "cursor");
        });
    time(
        "`POST /ack`",
        site ->
            site.relay.call(
                Relay.Call.post("/ack", Map.of("me", full(site), "ack", site.id)), Object.class));
  }

  private void asAgent(String path, Function<Site, Object> body) {
    time(
        "`POST " + path + "`",
        site -> {
          AgentLink link = OpenSession.projectsOf(site.client).link();
          link.post(link.requireHandle(), path, body.apply(site));
        });
  }

  private static Address full(Site site) {
    return new Address(site.client.address().pubkey(), "full");
  }
}
