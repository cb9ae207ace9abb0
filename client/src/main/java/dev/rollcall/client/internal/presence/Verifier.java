package dev.rollcall.client.internal.presence;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks roster entries, and remembers the good ones: a session repeats its bytes, so most come
 * again.
 */
final class Verifier {
  /** A verified announcement, and how long ago a relay says that it came. */
  record Entry(Announcement announcement, long ageMs) {}

  // Several rosters at their default cap. Starting over costs no more than a first look.
  private static final int REMEMBERED = 32_768;

  // Relays add the age last. Cutting it off there spares a known entry even its parsing.
  private static final Pattern LAST_FIELD_IS_AGE =
      Pattern.compile("\"age_ms\":\\s*(\\d{1,15})\\s*}");

  private final Map<String, Announcement> known = new ConcurrentHashMap<>();

  private final VerifiedBefore before;

  Verifier(VerifiedBefore before) {
    this.before = before;
  }

  /** Runs the checks of whole rosters, with the help of what earlier processes verified. */
  <T> T inBulk(Supplier<T> checks) {
    before.load();
    T checked = checks.get();
    before.save(known.keySet());
    return checked;
  }

  Optional<Entry> check(String raw) {
    int ageAt = Math.max(0, raw.lastIndexOf("\"age_ms\""));
    Matcher age = LAST_FIELD_IS_AGE.matcher(raw).region(ageAt, raw.length());
    if (!age.matches() || raw.length() > 2 * Limits.ANNOUNCEMENT_BYTES) {
      return read(raw, Announcement::verify);
    }
    String signed = raw.substring(0, ageAt);
    Announcement announcement = known.get(signed);
    if (announcement != null) {
      return Optional.of(new Entry(announcement, Long.parseLong(age.group(1))));
    }
    if (known.size() >= REMEMBERED) {
      known.clear();
    }
    boolean isNew = !before.has(signed);
    Optional<Entry> verified =
        read(raw, isNew ? Announcement::verify : Announcement::verifiedEarlier);
    if (verified.isPresent()) {
      known.put(signed, verified.get().announcement());
      if (isNew) {
        before.noteNew();
      }
    }
    return verified;
  }

  private static Optional<Entry> read(String raw, Function<JsonNode, Announcement> reader) {
    try {
      JsonNode json = Json.parse(raw);
      Entry entry = new Entry(reader.apply(json), Math.max(0, Json.integer(json, "age_ms")));
      return entry.announcement().address().isHome() ? Optional.empty() : Optional.of(entry);
    } catch (RollcallException forgedOrMalformed) {
      return Optional.empty();
    }
  }
}
