package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Devices;
import dev.rollcall.client.Discovery;
import dev.rollcall.client.Identity;
import dev.rollcall.client.Pairing;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Session;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.tools.dashboard.PageServer.PageCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the page asks about this home: its relays, the roll, pairing and its devices. */
record HomeCalls(Rollcall client) {
  /** This home, and how its relays answered just now. */
  record State(
      String name,
      Pubkey key,
      List<RelayState> relays,
      List<PairRequest> requests,
      List<Pairing.Asked> asked) {}

  /**
   * @param peer this home's name for the key, if it has one already
   */
  record PairRequest(@JsonUnwrapped Pairing.Request request, @Nullable String peer) {}

  record RelayState(String url, @Nullable String problem) {}

  record Roll(List<Listed> identities, int dropped) {}

  record Listed(Pubkey key, String name, @Nullable String peer, List<ListedSession> sessions) {}

  record ListedSession(Presence presence, @JsonUnwrapped Session session) {}

  record OwnDevices(List<Devices.Device> devices, Pubkey own) {}

  record Revoked(
      List<Devices.Device> fallen, List<String> added, List<String> pins, List<String> problems) {}

  Map<String, PageCall> all() {
    return Map.of(
        "sync", request -> sync(),
        "roll", request -> roll(),
        "pair/request", request -> client.pairing().request(key(request), null),
        "pair/accept", request -> client.pairing().accept(key(request), Json.text(request, "name")),
        "pair/reject", request -> client.pairing().reject(key(request)),
        "devices", request -> new OwnDevices(client.devices().list(), client.address().pubkey()),
        "devices/revoke", request -> revoke(request));
  }

  private State sync() {
    Reach reach = client.fetch();
    List<RelayState> relays = new ArrayList<>();
    reach.answered().forEach(url -> relays.add(new RelayState(url.toString(), null)));
    reach
        .problems()
        .forEach((url, e) -> relays.add(new RelayState(url.toString(), e.getMessage())));
    List<PairRequest> requests =
        client.pairing().requests().stream()
            .map(it -> new PairRequest(it, client.home().peers().nameOf(it.key()).orElse(null)))
            .toList();
    return new State(
        client.home().name(), client.home().identity(), relays, requests, client.pairing().asked());
  }

  private Roll roll() {
    Discovery discovery = client.discover();
    return new Roll(
        discovery.identities().stream().map(HomeCalls::listed).toList(), discovery.dropped());
  }

  private static Listed listed(Identity identity) {
    List<ListedSession> sessions =
        identity.sessions().stream().map(s -> new ListedSession(s.presence(), s)).toList();
    return new Listed(identity.pubkey(), identity.name(), identity.peer(), sessions);
  }

  /** Always a whole key: the one that the person saw and compared. */
  private static String key(JsonNode request) {
    return Pubkey.parse(Json.text(request, "key")).toString();
  }

  private Revoked revoke(JsonNode request) {
    Devices.Revocation done = client.devices().revoke(key(request), List.of());
    return new Revoked(
        done.fallen(),
        done.added(),
        done.pins(),
        done.problems().entrySet().stream()
            .map(problem -> problem.getKey() + ": " + problem.getValue().getMessage())
            .toList());
  }
}
