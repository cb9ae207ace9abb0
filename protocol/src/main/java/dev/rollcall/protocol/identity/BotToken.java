package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.util.Base64;
import java.util.HexFormat;

/** Reads a bot's token: a {@link Line}, or the form of 0.1.0, which names no project. */
public final class BotToken {
  private static final String OLD_PREFIX = "rollcallbot1_";

  private BotToken() {}

  /**
   * @param source where the text came from, for the error
   */
  public static Line parse(String text, String source) {
    Line line;
    try {
      String letters = text.replaceAll("[\\s\\h\\uFEFF]", "");
      line = letters.startsWith(OLD_PREFIX) ? parseOld(letters) : Line.parse(text);
    } catch (IllegalArgumentException | RollcallException e) {
      // No cause: a parser's complaint could quote the key.
      throw ErrorCode.BAD_INVITE.because(
          source
              + " is damaged or cut short. It is one line, as `rollcall bot create` printed it.");
    }
    if (line.purpose() != Line.Purpose.BOT) {
      throw ErrorCode.BAD_INVITE.because(
          "%s holds a %s invite, which is for `rollcall init`. A bot's comes from `rollcall bot create`."
              .formatted(source, line.purpose()));
    }
    return line;
  }

  private static Line parseOld(String letters) {
    JsonNode json =
        Json.parse(Base64.getUrlDecoder().decode(letters.substring(OLD_PREFIX.length())));
    SigningKey key = SigningKey.fromSeed(HexFormat.of().parseHex(Json.text(json, "seed")));
    return new Line(
        Line.Purpose.BOT, Invite.fromJson(json), key, Json.text(json, "name"), null, null);
  }
}
