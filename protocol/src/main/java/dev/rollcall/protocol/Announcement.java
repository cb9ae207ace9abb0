package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

/**
 * What a session says of itself. It is signed, and not secret.
 *
 * @param identity whose device it claims to be, which only that log proves
 */
public record Announcement(
    Address address,
    String name,
    String cwd,
    String gitRoot,
    String summary,
    long ts,
    @Nullable String host,
    @Nullable String branch,
    boolean wakeable,
    Pubkey identity) {
  static final SignedForm FORM = new SignedForm("announcement");

  /** Of a key that is its own identity. */
  public Announcement(
      Address address,
      String name,
      String cwd,
      String gitRoot,
      String summary,
      long ts,
      @Nullable String host,
      @Nullable String branch,
      boolean wakeable) {
    this(address, name, cwd, gitRoot, summary, ts, host, branch, wakeable, address.pubkey());
  }

  /** The address that an announcement claims, or that {@code /unregister} names. Unverified. */
  public static Address addressOf(JsonNode json) {
    return new Address(Pubkey.parse(Json.text(json, "pubkey")), Json.text(json, "session_id"));
  }

  public static ObjectNode naming(Address address) {
    return Json.object()
        .put("pubkey", address.pubkey().toString())
        .put("session_id", address.sessionId());
  }

  public static Announcement verify(JsonNode json) {
    FORM.verify(json, addressOf(json).pubkey());
    return verifiedEarlier(json);
  }

  /** Reads one whose very bytes have passed {@link #verify} before. It checks no signature. */
  public static Announcement verifiedEarlier(JsonNode json) {
    return new Announcement(
        addressOf(json),
        Json.text(json, "name"),
        json.path("cwd").asText(""),
        json.path("git_root").asText(""),
        json.path("summary").asText(""),
        Json.integer(json, "ts"),
        Json.optionalText(json, "host"),
        Json.optionalText(json, "branch"),
        json.path("wakeable").booleanValue(),
        Pubkey.parse(Json.text(json, json.has("identity") ? "identity" : "pubkey")));
  }

  public String sign(SigningKey key) {
    ObjectNode json =
        naming(address)
            .put("name", name)
            .put("cwd", cwd)
            .put("git_root", gitRoot)
            .put("summary", summary)
            .put("ts", ts);
    Json.putIfPresent(json, "host", host);
    Json.putIfPresent(json, "branch", branch);
    Json.putIfPresent(
        json, "identity", identity.equals(address.pubkey()) ? null : identity.toString());
    if (wakeable) {
      json.put("wakeable", true);
    }
    String signed = Json.string(FORM.sign(json, key));
    int bytes = signed.getBytes(UTF_8).length;
    if (bytes > Limits.ANNOUNCEMENT_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "The announcement is "
              + bytes
              + " bytes, and the limit is "
              + Limits.ANNOUNCEMENT_BYTES
              + ". Shorten the summary.");
    }
    return signed;
  }
}
