package dev.rollcall.tools.timing;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.projects.ProjectTexts;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.Result;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Map;

/** A peer's agent in {@code web}. It calls the routes itself, since a home each would take long. */
final class Colleague {
  private static final List<String> CAPABILITIES = List.of("build", "test", "review", "docs");

  private final SigningKey key;
  private final Relay relay;
  private final ProjectTexts texts;
  private final int number;
  private final String capability;
  private final Joined joined;

  Colleague(SigningKey key, Relay relay, ProjectTexts texts, int number) {
    this.key = key;
    this.relay = relay;
    this.texts = texts;
    this.number = number;
    capability = CAPABILITIES.get(number % CAPABILITIES.size());
    String name = "agent-" + number;
    Joining joining =
        Joining.as(name)
            .withCaps(List.of(capability))
            .withCard(texts.seal("card/" + name, Prose.line(number)));
    Object body = joining.toJson().put("project", "web").put("session", "s" + number);
    joined = relay.call(Relay.Call.post("/api/join", body), Joined.class);
  }

  /** Six requests are done, one is claimed, one waits for that one, and two are open. */
  void work() {
    for (int n = 0; n < 6; n++) {
      complete(claim(post(n, List.of())));
    }
    post(7, List.of(claim(post(6, List.of())).id()));
    post(8, List.of());
    post(9, List.of());
    broadcast();
    if (number % 20 == 19) {
      call("/api/presence", Map.of("status", "offline"));
    }
  }

  private Posting post(int place, List<String> after) {
    long now = System.currentTimeMillis();
    Posting posting =
        new Posting(
            Envelope.newId(),
            texts.pin().id(),
            joined.name(),
            key.pubkey(),
            "cap:" + capability,
            Prose.message(10 * number + place),
            now,
            now + Limits.DEFAULT_TTL_MS,
            after,
            Priority.values()[number % Priority.values().length],
            "");
    ObjectNode body = posting.sign(key);
    for (String field : List.of("text", "sig")) {
      body.put(field, texts.seal("request/" + posting.id() + "/" + field, Json.text(body, field)));
    }
    call("/api/requests", body);
    return posting;
  }

  private Posting claim(Posting request) {
    call("/api/requests/" + request.id() + "/claim", Map.of());
    return request;
  }

  private void complete(Posting request) {
    String text = Prose.message(request.text().length());
    String sig =
        new Result(request.hash(), 1, WorkRequest.State.DONE, joined.name(), key.pubkey(), text, "")
            .sign(key);
    String place = "result/" + request.id() + "/1/";
    call(
        "/api/requests/" + request.id() + "/complete",
        Json.object()
            .put("result", texts.seal(place + "text", text))
            .put("result_by", key.pubkey().toString())
            .put("result_sig", texts.seal(place + "sig", sig)));
  }

  private void broadcast() {
    SignedBroadcast broadcast =
        new SignedBroadcast(
            Envelope.newId(),
            texts.pin().id(),
            joined.name(),
            key.pubkey(),
            System.currentTimeMillis(),
            false,
            number % 20 == 0,
            null,
            Prose.message(number),
            "",
            "");
    call("/api/broadcasts", broadcast.signedBy(key).mapTexts(texts::seal));
  }

  private void call(String path, Object body) {
    relay.call(Relay.Call.post(path, body).bearing(joined.handle()), Object.class);
  }
}
