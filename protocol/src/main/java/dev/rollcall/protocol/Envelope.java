package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Optional;

/**
 * A message as a relay sees it: signed by its sender, with content that only its recipient opens.
 */
public record Envelope(String id, Address from, Address to, long ts, long expires, String sealed) {
  static final SignedForm FORM = new SignedForm("message");

  static final Sealing SEALING = new Sealing("message");
  private static final int ID_BYTES = 16;

  /** Seals content under a new id. */
  public static Envelope seal(Address from, Address to, Content content, long now, long ttlMs) {
    requireTtl(ttlMs);
    String id = newId();
    byte[] plain = Json.bytes(content.fields().put("kind", content.kind()));
    return new Envelope(
        id, from, to, now, now + ttlMs, SEALING.seal(to.pubkey(), context(from, to, id), plain));
  }

  public static Envelope verify(JsonNode json) {
    Envelope envelope =
        new Envelope(
            requireId(Json.text(json, "id")),
            Address.parse(Json.text(json, "from")),
            Address.parse(Json.text(json, "to")),
            Json.integer(json, "ts"),
            Json.integer(json, "expires"),
            Json.text(json, "sealed"));
    FORM.verify(json, envelope.from.pubkey());
    return envelope;
  }

  public static void requireTtl(long ttlMs) {
    if (ttlMs <= 0 || ttlMs > Limits.MAX_TTL_MS) {
      throw ErrorCode.BAD_REQUEST.because(
          "The time to live must be above zero, and 7 days at most.");
    }
  }

  public static String newId() {
    return Hex.random(ID_BYTES);
  }

  public static boolean isId(String text) {
    return Hex.isLowercase(text, 2 * ID_BYTES);
  }

  public static String requireId(String id) {
    if (!isId(id)) {
      throw ErrorCode.BAD_REQUEST.because("An id is 32 lowercase hex digits.");
    }
    return id;
  }

  /** The JSON that travels as a relay's {@code payload}. */
  public String sign(SigningKey key) {
    ObjectNode json =
        Json.object()
            .put("id", id)
            .put("from", from.toString())
            .put("to", to.toString())
            .put("ts", ts)
            .put("expires", expires)
            .put("sealed", sealed);
    return Json.string(FORM.sign(json, key));
  }

  /** Empty for a kind that this release does not know. */
  public Optional<Content> open(SigningKey key) {
    return Content.parse(Json.parse(SEALING.open(key, context(from, to, id), sealed)));
  }

  /** Why a recipient must refuse the message at this time, if it must. */
  public Optional<String> untimely(long now) {
    if (now > expires) {
      return Optional.of("it expired before it arrived");
    }
    if (ts > now + Limits.CLOCK_SKEW_MS) {
      return Optional.of("it is dated more than 5 minutes ahead of the recipient's clock");
    }
    if (expires - ts > Limits.MAX_TTL_MS) {
      return Optional.of("its time to live is more than 7 days");
    }
    return Optional.empty();
  }

  // Ties the ciphertext to its envelope, so that nobody can sign another's sealed words as theirs.
  private static byte[] context(Address from, Address to, String id) {
    return (from + "\n" + to + "\n" + id).getBytes(UTF_8);
  }
}
