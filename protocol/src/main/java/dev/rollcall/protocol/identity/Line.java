package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One line of text that lets in a device, a member or a bot. It is a secret.
 *
 * @param key the invite's one-time key, or the bot's own
 * @param name the identity's, the new member's or the bot's
 * @param anchor null for a readable project, which has no log
 */
public record Line(
    Purpose purpose,
    Invite relay,
    SigningKey key,
    String name,
    @Nullable String project,
    @Nullable Anchor anchor) {
  private static final String PREFIX = "rollcall2_";
  private static final int CHECK_DIGITS = 8;
  private static final int LONGEST = 4096;

  public enum Purpose {
    DEVICE,
    RECOVERY,
    MEMBER,
    BOT;

    public static Purpose parse(String word) {
      for (Purpose purpose : values()) {
        if (purpose.toString().equals(word)) {
          return purpose;
        }
      }
      throw ErrorCode.BAD_REQUEST.because("A purpose is device, recovery, member or bot.");
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * A log as someone trusted saw it, so that no relay can show another in its place.
   *
   * @param start the hash of its first entry
   */
  public record Anchor(String log, String start, Head head) {
    public static Anchor of(Log log) {
      return new Anchor(log.name(), log.at(1).hash(), log.head());
    }

    public static Anchor fromJson(JsonNode json) {
      return new Anchor(
          Json.text(json, "log"), Json.text(json, "start"), Head.fromJson(json.path("head")));
    }

    public ObjectNode toJson() {
      return Json.object().put("log", log).put("start", start).set("head", head.toJson());
    }
  }

  /** Whether the text is meant as a line, and not as a relay's plain invite. */
  public static boolean isLine(String text) {
    return Invite.lettersOf(text).toLowerCase(Locale.ROOT).contains(PREFIX);
  }

  /** Reads a line, also as a chat or a mail program leaves it. */
  public static Line parse(String text) {
    String body = bodyOf(Invite.lettersOf(text));
    try {
      JsonNode json = Json.parse(Base64.getUrlDecoder().decode(body));
      return new Line(
          Purpose.parse(Json.text(json, "purpose")),
          Invite.fromJson(json),
          SigningKey.fromSeed(HexFormat.of().parseHex(Json.text(json, "seed"))),
          Json.text(json, "name"),
          Json.optionalText(json, "project"),
          json.has("log") ? Anchor.fromJson(json) : null);
    } catch (IllegalArgumentException | RollcallException e) {
      // No cause: a parser's complaint could quote the key.
      throw damaged();
    }
  }

  /** The one-line form, which needs no quoting in a shell. */
  public String encode() {
    ObjectNode json = relay.toJson().put("purpose", purpose.toString()).put("name", name);
    Json.putIfPresent(json, "project", project).put("seed", HexFormat.of().formatHex(key.seed()));
    if (anchor != null) {
      json.setAll(anchor.toJson());
    }
    String body = Base64.getUrlEncoder().withoutPadding().encodeToString(Json.bytes(json));
    return PREFIX + body + check(body);
  }

  /** The same line with another way to the relay, such as one with a token of its own. */
  public Line withRelay(Invite way) {
    return new Line(purpose, way, key, name, project, anchor);
  }

  /** Leaves the secrets out, so that logging a line leaks nothing. */
  @Override
  public String toString() {
    return purpose + " line for " + name;
  }

  private static String check(String body) {
    return Hex.sha256(body).substring(0, CHECK_DIGITS);
  }

  // Words that follow run on into the line, so only its check digits tell where it ends.
  private static String bodyOf(String letters) {
    int start = letters.toLowerCase(Locale.ROOT).indexOf(PREFIX);
    String rest = start < 0 ? "" : letters.substring(start + PREFIX.length());
    for (int end = Math.min(rest.length(), LONGEST) - CHECK_DIGITS; end > 0; end--) {
      if (rest.startsWith(check(rest.substring(0, end)), end)) {
        return rest.substring(0, end);
      }
    }
    throw damaged();
  }

  private static RollcallException damaged() {
    return ErrorCode.BAD_INVITE.because(
        "The invite is damaged or cut short. Copy all of it again; it starts with " + PREFIX + ".");
  }
}
