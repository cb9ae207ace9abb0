package dev.rollcall.client.internal.access;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Access;
import dev.rollcall.client.Home;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Grant;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Usage;
import dev.rollcall.protocol.identity.Line;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Calls the routes under {@code /access}. */
public record AccessClient(Home home, Relays relays) implements Access {
  private static final int FREED_AT_ONCE = 250;

  @Override
  public Line invite(String name) {
    // Without a project there is no log, so the line's key opens nothing.
    return tokenFor(
        new Line(
            Line.Purpose.MEMBER,
            first().access(),
            SigningKey.generate(),
            Names.require(name),
            null,
            null));
  }

  /**
   * The same line with an access token of its own, from the line's relay. A relay that asks for no
   * token makes one for a member only, and one that is too old has only its shared token to give.
   */
  public Line tokenFor(Line line) {
    Relay relay = relayAt(line.relay().url());
    if (line.purpose() == Line.Purpose.MEMBER) {
      relay.require(Feature.ACCESS);
    } else if (!relay.features().contains(Feature.ACCESS)) {
      return line.withRelay(relay.access());
    }
    ObjectNode body =
        Json.object()
            .put("purpose", line.purpose().toString())
            .put("name", line.name())
            .put("key", line.key().pubkey().toString())
            .put("by", home.name());
    Json.putIfPresent(body, "project", line.project());
    JsonNode reply = relay.call(Relay.Call.post("/access/invite", body), JsonNode.class);
    return line.withRelay(
        new Invite(relay.url(), Json.optionalText(reply, "token"), relay.access().fingerprint()));
  }

  @Override
  public List<Grant> list() {
    return atEachRelay(Relay.Call.get("/access"));
  }

  @Override
  public List<Grant> revoke(String name, List<String> keep) {
    return atEachRelay(Relay.Call.post("/access/revoke", Map.of("name", name, "keep", keep)));
  }

  @Override
  public List<Usage> usage() {
    return List.of(first().call(Relay.Call.get("/access/usage"), Usage[].class));
  }

  @Override
  public List<Usage> free(List<String> accounts, boolean all) {
    List<Usage> freed = new ArrayList<>();
    // In parts, so that each is answered within a call's time.
    for (int from = 0; from < accounts.size(); from += FREED_AT_ONCE) {
      List<String> some = accounts.subList(from, Math.min(accounts.size(), from + FREED_AT_ONCE));
      freed.addAll(
          List.of(
              first()
                  .call(
                      Relay.Call.post("/access/free", Map.of("accounts", some, "all", all)),
                      Usage[].class)));
    }
    return freed;
  }

  /** A relay that cannot be asked is a failure, lest someone seem to be out who is still in. */
  private List<Grant> atEachRelay(Relay.Call call) {
    Relays.Answers<Grant[]> answers =
        relays.ask(Relays.Patience.ALL, relay -> relay.call(call, Grant[].class));
    for (RollcallException problem : answers.reach().problems().values()) {
      boolean hasNone =
          problem.code() == ErrorCode.UNKNOWN_TOKEN || problem.code() == ErrorCode.BROKER_TOO_OLD;
      if (!hasNone) {
        throw problem;
      }
    }
    answers.reach().require();
    return answers.values().stream().flatMap(Stream::of).toList();
  }

  private Relay first() {
    return relays.all().get(0);
  }

  private Relay relayAt(RelayUrl url) {
    return relays.all().stream()
        .filter(relay -> relay.url().equals(url))
        .findFirst()
        .orElseThrow(
            () ->
                ErrorCode.BAD_URL.because(
                    "This home has not joined "
                        + url
                        + ". Give its invite to `rollcall init` first."));
  }
}
