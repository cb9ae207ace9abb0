package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Devices;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.Map;

/** What the page asks about this identity's devices. */
record DeviceCalls(Rollcall client) {
  record Listed(List<Devices.Device> devices, Pubkey own) {}

  record Revoked(List<Devices.Device> fallen, List<String> added, List<String> problems) {}

  Map<String, PageCall> all() {
    return Map.of(
        "devices",
        request -> new Listed(client.devices().list(), client.address().pubkey()),
        "devices/revoke",
        this::revoke);
  }

  private Revoked revoke(JsonNode request) {
    Devices.Revocation done =
        client.devices().revoke(Pubkey.parse(Json.text(request, "key")).toString(), List.of());
    return new Revoked(
        done.fallen(),
        done.added(),
        done.problems().entrySet().stream()
            .map(problem -> problem.getKey() + ": " + problem.getValue().getMessage())
            .toList());
  }
}
