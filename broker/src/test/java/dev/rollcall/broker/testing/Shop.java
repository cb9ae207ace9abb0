package dev.rollcall.broker.testing;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The project {@code shop} on a test's broker, spoken to by hand. Alice is its admin. */
public final class Shop {
  public final SigningKey alice = SigningKey.generate();
  private final TestBroker broker;
  private final Map<String, Wire> wires = new ConcurrentHashMap<>();

  /** One join: the handle that it gave. */
  public final class Agent {
    public final SigningKey owner;
    public final String name;
    public final String handle;

    Agent(SigningKey owner, String name, String handle) {
      this.owner = owner;
      this.name = name;
      this.handle = handle;
    }

    public Wire wire() {
      return wires.computeIfAbsent(handle, bearer -> broker.connect().bearer(bearer));
    }

    public Response presence(String status) {
      return wire().post("/api/presence", "{'status':'%s'}", status);
    }

    public Response heartbeat() {
      return wire().post("/api/heartbeat", "{}");
    }

    public String post(String target) {
      return tryPost(Envelope.newId(), target, "Do it.").expect(200).json().get("id").asText();
    }

    public Response tryPost(String id, String target, String text) {
      return wire().post("/api/requests", "%s", signed(id, target, text));
    }

    public String signed(String id, String target, String text) {
      long now = broker.clock.millis();
      return Json.string(
          new Posting(
                  id,
                  "shop",
                  name,
                  owner.pubkey(),
                  target,
                  text,
                  now,
                  now + ProjectLimits.DEFAULT_TTL_MS)
              .sign(owner));
    }

    public Response move(String verb, String id) {
      return wire().post("/api/requests/" + id + "/" + verb, "{}");
    }

    /** Its notices, which it then acknowledges. */
    public List<News.Notice> news() {
      News news =
          Json.parse(Json.bytes(wire().post("/api/notices", "{}").expect(200).json()), News.class);
      wire().post("/api/notices", "{'ack':%s}", news.cursor()).expect(200);
      return news.notices();
    }
  }

  public Shop(TestBroker broker) {
    this.broker = broker;
  }

  /**
   * @param more further fields, each after a comma
   */
  public Shop create(String more) {
    as(alice).post("/api/projects", "{'name':'shop','member':'alice'" + more + "}").expect(201);
    return this;
  }

  public Wire as(SigningKey key) {
    return wires.computeIfAbsent(key.pubkey().toString(), same -> broker.connectAs(key));
  }

  public SigningKey invite(String name, String role) {
    return invite(name, SigningKey.generate(), role);
  }

  public SigningKey invite(String name, SigningKey key, String role) {
    as(alice)
        .post(
            "/api/projects/shop/invite",
            "{'name':'%s','pubkey':'%s','role':'%s'}",
            name,
            key.pubkey(),
            role)
        .expect(200);
    return key;
  }

  public Response remove(String name) {
    return as(alice).post("/api/projects/shop/remove", "{'name':'%s'}", name);
  }

  public Response tryJoin(SigningKey key, String name, String more) {
    return as(key)
        .post("/api/join", "{'project':'shop','session':'s','name':'%s'" + more + "}", name);
  }

  /** With the capability {@code work}. */
  public Agent join(SigningKey key, String name) {
    return agentFrom(key, tryJoin(key, name, ",'caps':['work']"));
  }

  public Agent agentFrom(SigningKey key, Response joined) {
    return new Agent(
        key, joined.expect(200).json().get("name").asText(), joined.json().get("handle").asText());
  }

  /** Looks as a member, so that no agent is seen by it. */
  public JsonNode get(String path) {
    return as(alice).get("/api/projects/shop" + path).expect(200).json();
  }

  public String stateOf(Agent agent) {
    return get("/agents/" + agent.name).get("state").asText();
  }

  public String stateOf(String request) {
    return get("/requests/" + request).get("state").asText();
  }

  public List<JsonNode> events(String type) {
    return get("/log")
        .get("events")
        .valueStream()
        .filter(event -> event.get("type").asText().equals(type))
        .toList();
  }

  /** Lets time pass, after which everyone logs in anew. */
  public void pass(long millis) {
    broker.clock.advance(millis);
    wires
        .entrySet()
        .removeIf(
            wire -> {
              boolean login = !wire.getKey().startsWith(Joined.HANDLE_PREFIX);
              if (login) {
                wire.getValue().close();
              }
              return login;
            });
  }

  public void restart() {
    wires.values().forEach(Wire::close);
    wires.clear();
    broker.stop();
  }
}
