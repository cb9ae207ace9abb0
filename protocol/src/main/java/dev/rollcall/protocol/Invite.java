package dev.rollcall.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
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
  /** Starts a token that is one person's, device's or bot's, and is shown only to log in. */
  public static final String OWN_TOKEN_PREFIX = "rca_";

  /** The member of a problem which says that such a token was refused. */
  public static final String OWN_TOKEN = "own_token";

  private static final String PREFIX = "rollcall1_";
  private static final int LONGEST_JSON = 4096;
  private static final Pattern TOKEN = Pattern.compile("[!-~]{1,512}");

  public Invite {
    if (token != null && !TOKEN.matcher(token).matches()) {
      throw ErrorCode.BAD_INVITE.because(
          "An access token is printable ASCII, without spaces. Copy it again.");
    }
    if (fingerprint != null && !(url.tls() && Hex.isLowercase(fingerprint, 64))) {
      throw ErrorCode.BAD_INVITE.because(
          "A fingerprint is 64 lowercase hex digits, and needs an https URL. Copy it again.");
    }
  }

  /** A relay that needs neither a token nor a pinned certificate. */
  public static Invite to(RelayUrl url) {
    return new Invite(url, null, null);
  }

  /**
   * Reads the one-line form, also as a chat or a mail program leaves it: wrapped, quoted, marked up
   * or amid other words.
   */
  public static Invite parse(String text) {
    String letters = lettersOf(text);
    int start = letters.toLowerCase(Locale.ROOT).indexOf(PREFIX);
    if (start < 0) {
      throw ErrorCode.BAD_INVITE.because(
          "An invite starts with rollcall1_ or rollcall2_. Anyone who is let in makes one with `rollcall invite --for NAME`.");
    }
    // Words that follow run on into the invite, so only the end of its JSON tells where it ends.
    String rest = letters.substring(start + PREFIX.length());
    byte[] json = Base64.getUrlDecoder().decode(rest + "A".repeat(-rest.length() & 3));
    for (int end = 0; end < Math.min(json.length, LONGEST_JSON); end++) {
      Invite invite = json[end] == '}' ? orNull(Arrays.copyOf(json, end + 1)) : null;
      if (invite != null) {
        return invite;
      }
    }
    throw ErrorCode.BAD_INVITE.because(
        "The invite is damaged or cut short. Copy the whole line again.");
  }

  /** What is left of a pasted line without the wrapping, quoting and markup that it met. */
  public static String lettersOf(String text) {
    return text.replaceAll("=[0-9A-F]{2}|&#?\\w{1,8};|</?[a-z]{1,10} ?/?>", "")
        .replaceAll("[\\u2010-\\u2013]", "-")
        .replace("\u2014", "--")
        .replaceAll("[^\\w-]", "");
  }

  // A parser's complaint is dropped, since it could quote the token.
  private static @Nullable Invite orNull(byte[] json) {
    try {
      return fromJson(Json.parse(json));
    } catch (RollcallException e) {
      return null;
    }
  }

  public static Invite fromJson(JsonNode json) {
    return new Invite(
        RelayUrl.parse(Json.text(json, "url")),
        Json.optionalText(json, "token"),
        Json.optionalText(json, "fingerprint"));
  }

  /** The same relay, for a line that must not pass this home's token on. */
  public Invite withoutToken() {
    return new Invite(url, null, fingerprint);
  }

  /** The same relay under another URL. Plain HTTP has no certificate to pin. */
  public Invite at(RelayUrl other) {
    return new Invite(other, token, other.tls() ? fingerprint : null);
  }

  public boolean hasOwnToken() {
    return token != null && token.startsWith(OWN_TOKEN_PREFIX);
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
