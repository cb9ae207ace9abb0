package dev.rollcall.protocol.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Sealing;
import dev.rollcall.protocol.SigningKey;
import java.util.HexFormat;
import java.util.Optional;

/** A group's secret, sealed for one device, member or invite. */
public record Wrap(Pubkey key, Pubkey holder, String sealed) {
  private static final Sealing SEALING = new Sealing("wrap");
  private static final int SEALED_CHARS = 108;

  public Wrap {
    if (sealed.length() != SEALED_CHARS || sealed.indexOf(0) >= 0) {
      throw ErrorCode.BAD_REQUEST.because("A wrap is 80 bytes in base64.");
    }
  }

  static Wrap of(String log, GroupKey key, Pubkey holder, Pubkey sealedTo) {
    byte[] secret = HexFormat.of().parseHex(key.secret());
    return new Wrap(key.pubkey(), holder, SEALING.seal(sealedTo, aad(log, key.pubkey()), secret));
  }

  public static Wrap fromJson(JsonNode json) {
    return new Wrap(
        Pubkey.parse(Json.text(json, "key")),
        Pubkey.parse(Json.text(json, "holder")),
        Json.text(json, "sealed"));
  }

  public ObjectNode toJson() {
    return Json.object()
        .put("key", key.toString())
        .put("holder", holder.toString())
        .put("sealed", sealed);
  }

  /** Empty unless it was sealed to that key, and holds the very secret that it names. */
  Optional<GroupKey> open(String log, SigningKey own) {
    try {
      return Optional.of(HexFormat.of().formatHex(SEALING.open(own, aad(log, key), sealed)))
          .filter(GroupKey::isSecret)
          .map(GroupKey::of)
          .filter(opened -> opened.pubkey().equals(key));
    } catch (RollcallException notOurs) {
      return Optional.empty();
    }
  }

  private static byte[] aad(String log, Pubkey key) {
    return (log + "\n" + key).getBytes(UTF_8);
  }
}
