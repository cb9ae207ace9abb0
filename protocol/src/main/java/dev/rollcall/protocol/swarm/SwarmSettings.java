package dev.rollcall.protocol.swarm;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectNames;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the broker knows of a swarm. Its command stays in the controller's home.
 *
 * @param caps the capabilities that seats are joined with
 * @param master the agent that is never retired or stopped
 * @param dispatcher the agent that is woken for a bottleneck
 */
public record SwarmSettings(
    int quota, List<String> caps, @Nullable String master, @Nullable String dispatcher) {
  public static final int MAX_QUOTA = 1000;

  public SwarmSettings {
    caps = caps == null ? List.of() : List.copyOf(caps);
  }

  /** Checks each field, and spells names as the project does. */
  public static SwarmSettings fromJson(JsonNode json) {
    String master = Json.optionalText(json, "master");
    String dispatcher = Json.optionalText(json, "dispatcher");
    Joining seat =
        Joining.fromJson(Json.object().put("name", "seat").set("caps", json.get("caps")));
    return new SwarmSettings(
        requireQuota(Json.integer(json, "quota")),
        Objects.requireNonNullElse(seat.caps(), List.of()),
        master == null ? null : ProjectNames.agent(master),
        dispatcher == null ? null : ProjectNames.agent(dispatcher));
  }

  public SwarmSettings withQuota(int seats) {
    return new SwarmSettings(seats, caps, master, dispatcher);
  }

  public static int requireQuota(long quota) {
    if (quota < 0 || quota > MAX_QUOTA) {
      throw ErrorCode.BAD_REQUEST.because("A quota is from 0 to " + MAX_QUOTA + " seats.");
    }
    return (int) quota;
  }
}
