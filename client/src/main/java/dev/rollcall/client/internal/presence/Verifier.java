package dev.rollcall.client.internal.presence;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Checks roster entries, and remembers the good ones: a session repeats its bytes, so most come
 * again.
 */
final class Verifier {
  /** A verified announcement, and how long ago a relay says that it came. */
  record Entry(Announcement announcement, long ageMs) {}

  private record Verified(JsonNode json, Announcement announcement) {}

  // Several rosters at their default cap. Starting over costs no more than a first look.
  private static final int REMEMBERED = 32_768;

  private final Map<String, Verified> bySignature = new ConcurrentHashMap<>();

  Optional<Entry> check(String raw) {
    try {
      if (!(Json.parse(raw) instanceof ObjectNode json)) {
        return Optional.empty();
      }
      long ageMs = Math.max(0, Json.integer(json, "age_ms"));
      json.remove("age_ms");
      String signature = Json.text(json, "sig");
      Verified known = bySignature.get(signature);
      if (known == null || !known.json().equals(json)) {
        known = new Verified(json, Announcement.verify(json));
        remember(signature, known, raw.length());
      }
      return known.announcement().address().isHome()
          ? Optional.empty()
          : Optional.of(new Entry(known.announcement(), ageMs));
    } catch (RollcallException forgedOrMalformed) {
      return Optional.empty();
    }
  }

  private void remember(String signature, Verified verified, int chars) {
    if (bySignature.size() >= REMEMBERED) {
      bySignature.clear();
    }
    if (chars <= 2 * Limits.ANNOUNCEMENT_BYTES) {
      bySignature.put(signature, verified);
    }
  }
}
