package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * Proof that the caller holds a key.
 *
 * @param broker the origin that the client dialled, so that no other relay can replay the login
 */
public record Login(Pubkey pubkey, String broker, long ts) {
  static final SignedForm FORM = new SignedForm("login");

  public static ObjectNode sign(SigningKey key, String broker, long now) {
    return FORM.sign(
        Json.object().put("pubkey", key.pubkey().toString()).put("broker", broker).put("ts", now),
        key);
  }

  /** Checks the signature and the time. Whether {@code broker} is its name is the broker's call. */
  public static Login verify(JsonNode json, long now) {
    Login login =
        new Login(
            Pubkey.parse(Json.text(json, "pubkey")),
            Json.text(json, "broker"),
            Json.integer(json, "ts"));
    FORM.verify(json, login.pubkey);
    long aheadMs = login.ts - now;
    if (Math.abs(aheadMs) > Limits.CLOCK_SKEW_MS) {
      throw ErrorCode.CLOCK_SKEW.because(
          "The client's clock is "
              + Math.abs(aheadMs) / 1000
              + " seconds "
              + (aheadMs > 0 ? "ahead of" : "behind")
              + " the broker's, and 300 are allowed. Set the clock that is wrong.");
    }
    return login;
  }
}
