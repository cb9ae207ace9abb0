package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Optional;

/**
 * A message as a relay sees it: signed by its sender, with content that only its recipient opens.
 *
 * @param signer the key in {@code from}, or one that claims to be its device
 * @param sealedTo the key in {@code to}, or that identity's group key
 */
public record Envelope(
    String id,
    Address from,
    Address to,
    long ts,
    long expires,
    String sealed,
    Pubkey signer,
    Pubkey sealedTo) {
  static final SignedForm FORM = new SignedForm("message");

  static final Sealing SEALING = new Sealing("message");
  private static final int ID_BYTES = 16;

  /** Between the keys of its two addresses. */
  public Envelope(String id, Address from, Address to, long ts, long expires, String sealed) {
    this(id, from, to, ts, expires, sealed, from.pubkey(), to.pubkey());
  }

  /** Seals content under a new id. */
  public static Envelope seal(Address from, Address to, Content content, long now, long ttlMs) {
    return blank(from, to, now, ttlMs).holding(content.toJson(), from.pubkey(), to.pubkey());
  }

  /** One under a new id, with nothing in it yet. */
  public static Envelope blank(Address from, Address to, long now, long ttlMs) {
    requireTtl(ttlMs);
    return new Envelope(newId(), from, to, now, now + ttlMs, "");
  }

  /** The same message with this plaintext, for that signer to sign. */
  public Envelope holding(JsonNode plain, Pubkey signer, Pubkey sealedTo) {
    String text = SEALING.seal(sealedTo, context(from, to, id), Json.bytes(plain));
    return new Envelope(id, from, to, ts, expires, text, signer, sealedTo);
  }

  public static Envelope verify(JsonNode json) {
    Envelope envelope = unverified(json);
    FORM.verify(json, envelope.signer);
    return envelope;
  }

  /** Checks no signature, so it is for this home's own. */
  public static Envelope unverified(JsonNode json) {
    Address from = Address.parse(Json.text(json, "from"));
    Address to = Address.parse(Json.text(json, "to"));
    return new Envelope(
        requireId(Json.text(json, "id")),
        from,
        to,
        Json.integer(json, "ts"),
        Json.integer(json, "expires"),
        Json.text(json, "sealed"),
        json.has("by") ? Pubkey.parse(Json.text(json, "by")) : from.pubkey(),
        json.has("key") ? Pubkey.parse(Json.text(json, "key")) : to.pubkey());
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
    Json.putIfPresent(json, "by", signer.equals(from.pubkey()) ? null : signer.toString());
    Json.putIfPresent(json, "key", sealedTo.equals(to.pubkey()) ? null : sealedTo.toString());
    return Json.string(FORM.sign(json, key));
  }

  /** Empty for a kind that this release does not know. */
  public Optional<Content> open(SigningKey key) {
    return Content.parse(plaintext(key));
  }

  public JsonNode plaintext(SigningKey key) {
    return Json.parse(SEALING.open(key, context(from, to, id), sealed));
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
