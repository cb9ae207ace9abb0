package dev.rollcall.client.internal.presence;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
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

  Optional<Entry> check(String raw) {
    int ageAt = Math.max(0, raw.lastIndexOf("\"age_ms\""));
    Matcher age = LAST_FIELD_IS_AGE.matcher(raw).region(ageAt, raw.length());
    if (!age.matches() || raw.length() > 2 * Limits.ANNOUNCEMENT_BYTES) {
      return verify(raw);
    }
    String signed = raw.substring(0, ageAt);
    Announcement announcement = known.get(signed);
    if (announcement != null) {
      return Optional.of(new Entry(announcement, Long.parseLong(age.group(1))));
    }
    if (known.size() >= REMEMBERED) {
      known.clear();
    }
    Optional<Entry> verified = verify(raw);
    verified.ifPresent(entry -> known.put(signed, entry.announcement()));
    return verified;
  }

  private static Optional<Entry> verify(String raw) {
    try {
      JsonNode json = Json.parse(raw);
      Entry entry = new Entry(Announcement.verify(json), Math.max(0, Json.integer(json, "age_ms")));
      return entry.announcement().address().isHome() ? Optional.empty() : Optional.of(entry);
    } catch (RollcallException forgedOrMalformed) {
      return Optional.empty();
    }
  }
}
