package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HexFormat;
import java.util.List;

/**
 * How a JSON object is signed: over {@code rollcall/TYPE/1}, a zero byte, and the object's RFC 8785
 * form without {@code sig} and {@code age_ms}. Unknown fields are signed like the rest.
 */
public record SignedForm(String type) {
  public static final int SIGNATURE_DIGITS = 128;
  private static final ObjectWriter SORTED =
      Json.MAPPER.writer().with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);

  /** Adds {@code sig} to the object, and returns it. */
  public ObjectNode sign(ObjectNode object, SigningKey key) {
    return object.put("sig", HexFormat.of().formatHex(key.sign(signedBytes(object))));
  }

  public void verify(JsonNode object, Pubkey signer) {
    String sig = Json.text(object, "sig");
    if (!Hex.isLowercase(sig, SIGNATURE_DIGITS)
        || !signer.signed(signedBytes(object), HexFormat.of().parseHex(sig))) {
      throw ErrorCode.BAD_SIGNATURE.because(
          "The " + type + " was not signed by " + signer + ", or was altered.");
    }
  }

  /** Names the object by what is signed, whoever signed it. */
  public String hash(JsonNode object) {
    return Hex.sha256(signedBytes(object));
  }

  byte[] signedBytes(JsonNode object) {
    ObjectNode signed = Json.object();
    object.forEachEntry(signed::set);
    signed.remove(List.of("sig", "age_ms"));
    requireSafeNumbers(signed);
    return Text.utf8("rollcall/" + type + "/1\0" + Json.write(SORTED, signed));
  }

  // Other numbers have spellings on which languages disagree.
  private void requireSafeNumbers(JsonNode value) {
    if (value.isNumber() && !Json.isSafeInteger(value)) {
      throw ErrorCode.BAD_REQUEST.because("Numbers in a " + type + " must be integers below 2^53.");
    }
    for (JsonNode child : value) {
      requireSafeNumbers(child);
    }
  }
}
