package dev.rollcall.tools.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * After {@code /clear} or a restart, mail for the old conversation would have no reader. So a new
 * one reads the mail of those that ended last in its folder, until they are resumed.
 */
final class InheritedMail {
  static final int MAX_INHERITED = 4;

  /** Nobody has the address of a session that exchanged no mail, unless they have just seen it. */
  static final long UNUSED_MS = 3_600_000;

  /** Who reads a session's mail, and until when that is worth doing. */
  record Entry(String reader, long untilMs) {}

  record Register(Map<String, Entry> sessions) {}

  private final Rollcall client;
  private final InstantSource clock;
  private final String session;
  private final PrivateFolder folder;
  private final String file;
  private final Set<String> inherited = ConcurrentHashMap.newKeySet();

  InheritedMail(Rollcall client, Path workingFolder, InstantSource clock) {
    this.client = client;
    this.clock = clock;
    session = client.address().sessionId();
    folder = new PrivateFolder(client.home().folder()).child("folders");
    file = keyOf(workingFolder) + ".json";
  }

  /** What a working folder's files in the home are named by. */
  static UUID keyOf(Path workingFolder) {
    return UUID.nameUUIDFromBytes(workingFolder.toString().getBytes(UTF_8));
  }

  /** Takes this session's own mail back, and that of ended ones which no running one reads. */
  void begin() {
    change(
        sessions -> {
          List<String> ended = client.mailboxes().ended();
          sessions.entrySet().stream()
              .filter(e -> ended.contains(e.getKey()))
              .filter(
                  e ->
                      e.getValue().reader().equals(session)
                          || ended.contains(e.getValue().reader()))
              .sorted(Comparator.comparingLong(e -> -e.getValue().untilMs()))
              .limit(MAX_INHERITED)
              .forEach(e -> inherited.add(e.getKey()));
          inherited.forEach(
              id -> sessions.computeIfPresent(id, (k, e) -> new Entry(session, e.untilMs())));
          sessions.put(session, new Entry(session, clock.millis() + Limits.MAX_TTL_MS));
        });
    inherited.forEach(client.mailboxes()::attach);
  }

  /** Stops reading for sessions that were resumed, or that ended too long ago. */
  void handBack() {
    if (inherited.isEmpty()) {
      return;
    }
    Map<String, Entry> sessions = read();
    for (String id : List.copyOf(inherited)) {
      Entry entry = sessions.get(id);
      if (entry == null || !entry.reader().equals(session)) {
        inherited.remove(id);
        client.mailboxes().detach(id);
      }
    }
  }

  boolean inherited(String sessionId) {
    return inherited.contains(sessionId);
  }

  void end(boolean exchangedMail) {
    long until = clock.millis() + (exchangedMail ? Limits.MAX_TTL_MS : UNUSED_MS);
    change(sessions -> sessions.put(session, new Entry(session, until)));
  }

  private void change(Consumer<Map<String, Entry>> edit) {
    folder.locked(
        () -> {
          Map<String, Entry> sessions = read();
          edit.accept(sessions);
          folder.replace(file, Json.string(new Register(sessions)));
          return sessions;
        });
  }

  /** Without the register, mail only waits for its own session, or until its sender is told. */
  private Map<String, Entry> read() {
    Map<String, Entry> sessions = new HashMap<>();
    try {
      byte[] saved = Files.readAllBytes(folder.path().resolve(file));
      sessions.putAll(Json.parse(saved, Register.class).sessions());
    } catch (IOException | RollcallException absentOrDamaged) {
      return sessions;
    }
    sessions.values().removeIf(entry -> entry.untilMs() <= clock.millis());
    return sessions;
  }
}
