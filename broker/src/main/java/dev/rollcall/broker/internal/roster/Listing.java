package dev.rollcall.broker.internal.roster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.internal.json.Fields;
import dev.rollcall.broker.internal.json.JsonScanner;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import java.io.ByteArrayOutputStream;
import java.util.HashSet;
import java.util.Set;

/**
 * An announcement as it is served: the bytes that its sender wrote, without {@code age_ms} and
 * without the closing brace, so that the true age can follow. Its signature is the readers'
 * concern.
 *
 * @param account what it counts against
 */
public record Listing(Address address, byte[] openJson, long receivedAt, String account) {
  public static Listing parse(byte[] body, long now, String account) {
    JsonScanner json = new JsonScanner(body);
    ByteArrayOutputStream kept = new ByteArrayOutputStream(body.length);
    Set<String> names = new HashSet<>();
    String pubkey = null;
    String sessionId = null;
    json.enterObject();
    while (json.hasMember()) {
      int start = json.start();
      String name = json.name();
      if (!names.add(name)) {
        throw Fields.twice(name);
      }
      switch (name) {
        case "pubkey" -> pubkey = json.text(name);
        case "session_id" -> sessionId = json.text(name);
        // Two levels are spoken for: this object, and the roster's array around it.
        default -> json.skipValue(Limits.NESTING - 2);
      }
      if (!name.equals("age_ms")) {
        kept.write(kept.size() == 0 ? '{' : ',');
        kept.write(body, start, json.end() - start);
      }
    }
    json.requireEnd();
    if (pubkey == null || sessionId == null) {
      throw Fields.missing(pubkey == null ? "pubkey" : "session_id");
    }
    return new Listing(
        new Address(Pubkey.parse(pubkey), sessionId), kept.toByteArray(), now, account);
  }

  public long ageMs(long now) {
    return Math.max(0, now - receivedAt);
  }

  public boolean isLive(long now) {
    return ageMs(now) < Limits.LIVE_MS;
  }

  /** Whether the session says that mail wakes its agent. */
  public boolean isWakeable() {
    return Json.parse(new String(openJson, UTF_8) + "}").path("wakeable").booleanValue();
  }

  boolean isExpired(long now) {
    return ageMs(now) >= Limits.AWAY_RETAIN_MS;
  }
}
