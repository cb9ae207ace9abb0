package dev.rollcall.client.internal.access;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Access;
import dev.rollcall.client.Home;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;

/** Calls the routes under {@code /access}. */
public record AccessClient(Home home, Relays relays) implements Access {
  @Override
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

  private Relay relayAt(RelayUrl url) {
    return relays.all().stream()
        .filter(relay -> relay.url().equals(url))
        .findFirst()
        .orElseThrow(() -> ErrorCode.BAD_URL.because("This home has not joined " + url + "."));
  }
}
