package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Base64;
import java.util.HexFormat;

/** An identity that needs no home of its own: a name, a private key, and the way to a relay. */
public record BotToken(String name, SigningKey key, Invite invite) {
  private static final String PREFIX = "rollcallbot1_";

  public static BotToken parse(String text) {
    try {
      String line = text.replaceAll("[\\s\\h\\uFEFF]", "");
      if (line.startsWith(PREFIX)) {
        JsonNode json = Json.parse(Base64.getUrlDecoder().decode(line.substring(PREFIX.length())));
        return new BotToken(
            Json.text(json, "name"),
            SigningKey.fromSeed(HexFormat.of().parseHex(Json.text(json, "seed"))),
            Invite.fromJson(json));
      }
    } catch (IllegalArgumentException | RollcallException e) {
      // No cause: a parser's complaint could quote the key.
      throw damaged();
    }
    throw damaged();
  }

  /** The one-line form, which is a secret. */
  public String encode() {
    ObjectNode json =
        invite.toJson().put("name", name).put("seed", HexFormat.of().formatHex(key.seed()));
    return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(Json.bytes(json));
  }

  @Override
  public String toString() {
    return "token of " + name;
  }

  private static RollcallException damaged() {
    return ErrorCode.BAD_INVITE.because(
        "ROLLCALL_BOT_TOKEN is damaged or cut short. It is one line that starts with "
            + PREFIX
            + ", as `rollcall bot create` printed it.");
  }
}
