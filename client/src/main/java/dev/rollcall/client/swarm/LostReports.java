package dev.rollcall.client.swarm;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.JsonFile;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The sessions of a home that began to work, and could not tell the broker. */
final class LostReports {
  private static final Duration KEPT = Duration.ofDays(7);

  private final JsonFile file;

  LostReports(HomeFolder home) {
    file = JsonFile.versioned(home.files().child("projects"), "unreported.json", 1);
  }

  /** How long ago each one's report failed. */
  Map<String, Duration> ages(long now) {
    return file.parse(
        json ->
            json.path("sessions")
                .propertyStream()
                .collect(
                    Collectors.toMap(
                        Map.Entry::getKey,
                        at -> Duration.ofMillis(Math.max(0, now - at.getValue().asLong())))));
  }

  void add(String session, long now) {
    edit(now, sessions -> sessions.put(session, now));
  }

  void remove(String session, long now) {
    if (ages(now).containsKey(session)) {
      edit(now, sessions -> sessions.remove(session));
    }
  }

  private void edit(long now, Consumer<ObjectNode> change) {
    long oldest = now - KEPT.toMillis();
    file.edit(
        json ->
            change.accept(
                json.withObjectProperty("sessions").removeIf(at -> at.asLong() < oldest)));
  }
}
