package dev.rollcall.tools.conversation;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Limits;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  /** Without it, mail only waits for its own session, or until its sender is told. */
  record Register(Map<String, Entry> sessions) {}

  private final Rollcall client;
  private final InstantSource clock;
  private final String session;
  private final FolderNote<Register> note;
  private final Set<String> inherited = ConcurrentHashMap.newKeySet();

  InheritedMail(Rollcall client, Path workingFolder, InstantSource clock) {
    this.client = client;
    this.clock = clock;
    session = client.address().sessionId();
    note =
        new FolderNote<>(
            client.home(), workingFolder, ".json", Register.class, new Register(Map.of()));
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
  void releaseResumed() {
    if (inherited.isEmpty()) {
      return;
    }
    Map<String, Entry> sessions = unexpired(note.read());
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
    note.change(
        before -> {
          Map<String, Entry> sessions = unexpired(before);
          edit.accept(sessions);
          return new Register(sessions);
        });
  }

  private Map<String, Entry> unexpired(Register register) {
    Map<String, Entry> sessions = new HashMap<>(register.sessions());
    sessions.values().removeIf(entry -> entry.untilMs() <= clock.millis());
    return sessions;
  }
}
