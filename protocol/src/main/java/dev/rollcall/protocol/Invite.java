package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * All that a client needs to reach a relay. Its one-line form is a secret.
 *
 * @param token the broker's access token, if it has one
 * @param fingerprint the SHA-256 of a generated certificate's DER form, in lowercase hex; without
 *     one, the usual certificate authorities decide
 */
public record Invite(RelayUrl url, @Nullable String token, @Nullable String fingerprint) {
  private static final String PREFIX = "rollcall1_";
  private static final Pattern TOKEN = Pattern.compile("[!-~]{1,512}");

  public Invite {
    if (token != null && !TOKEN.matcher(token).matches()) {
      throw ErrorCode.BAD_INVITE.because("An access token is printable ASCII, without spaces.");
    }
    if (fingerprint != null && !(url.tls() && Hex.isLowercase(fingerprint, 64))) {
      throw ErrorCode.BAD_INVITE.because(
          "A fingerprint is 64 lowercase hex digits, and needs an https URL.");
    }
  }

  /** A relay that needs neither a token nor a pinned certificate. */
  public static Invite to(RelayUrl url) {
    return new Invite(url, null, null);
  }

  /** Reads the one-line form, also after a mail program wrapped it. */
  public static Invite parse(String text) {
    String line = text.replaceAll("[\\s\\h\\uFEFF]", "");
    if (!line.startsWith(PREFIX)) {
      throw ErrorCode.BAD_INVITE.because(
          "An invite starts with "
              + PREFIX
              + ". Get one with `rollcall invite` on the broker's machine.");
    }
    try {
      return fromJson(Json.parse(Base64.getUrlDecoder().decode(line.substring(PREFIX.length()))));
    } catch (IllegalArgumentException | RollcallException e) {
      // No cause: a parser's complaint could quote the token.
      throw ErrorCode.BAD_INVITE.because(
          "The invite is damaged or cut short. Copy the whole line again.");
    }
  }

  public static Invite fromJson(JsonNode json) {
    return new Invite(
        RelayUrl.parse(Json.text(json, "url")),
        Json.optionalText(json, "token"),
        Json.optionalText(json, "fingerprint"));
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("url", url.toString());
    Json.putIfPresent(json, "token", token);
    return Json.putIfPresent(json, "fingerprint", fingerprint);
  }

  /** The one-line form, which needs no quoting in a shell. */
  public String encode() {
    return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(Json.bytes(toJson()));
  }

  /** Leaves the token out, so that logging an invite leaks nothing. */
  @Override
  public String toString() {
    return "invite to " + url;
  }
}
