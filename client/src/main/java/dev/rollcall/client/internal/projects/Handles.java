package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.projects.Joined;
import java.io.File;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** The handle that each session of a home holds, a file for each. */
public final class Handles {
  private static final Duration UNUSED_KEPT = Duration.ofDays(30);

  /**
   * @param broker where it joined
   * @param wokenSeq the event that last ended a wait
   */
  public record Held(Joined joined, RelayUrl broker, long wokenSeq) {}

  private final PrivateFolder folder;
  private final String name;
  private final JsonFile file;

  public Handles(PrivateFolder home, String session) {
    folder = home.child("projects").child("sessions");
    name = session + ".json";
    file = JsonFile.versioned(folder, name, 1);
  }

  public Optional<Held> held() {
    return Optional.ofNullable(
        file.parse(
            json ->
                json.has("held") ? Json.parse(Json.bytes(json.get("held")), Held.class) : null));
  }

  public void put(Joined joined, RelayUrl broker) {
    file.edit(json -> json.putPOJO("held", new Held(joined, broker, 0)));
    deleteUnused();
  }

  public void noteWoken(Held held, long seq) {
    file.edit(
        json -> {
          if (isStill(held)) {
            json.putPOJO("held", new Held(held.joined(), held.broker(), seq));
          }
        });
  }

  /** Spares a handle that the session has got since. */
  public void drop(Held held) {
    folder.locked(
        () -> {
          if (isStill(held)) {
            folder.delete(name);
          }
          return held;
        });
  }

  /** Keeps the file from being taken for that of a session that was killed long ago. */
  public void noteUse() {
    folder.path().resolve(name).toFile().setLastModified(System.currentTimeMillis());
  }

  private boolean isStill(Held held) {
    return held().map(Held::joined).equals(Optional.of(held.joined()));
  }

  private void deleteUnused() {
    long oldest = System.currentTimeMillis() - UNUSED_KEPT.toMillis();
    File[] unused =
        folder
            .path()
            .toFile()
            .listFiles(other -> other.getName().endsWith(".json") && other.lastModified() < oldest);
    Stream.ofNullable(unused).flatMap(Stream::of).forEach(other -> folder.delete(other.getName()));
  }
}
