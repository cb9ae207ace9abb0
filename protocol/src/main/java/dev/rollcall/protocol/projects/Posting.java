package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.identity.GroupKey;

/**
 * The part of a request that its author signs.
 *
 * @param project a sealed project's id, or a readable one's name
 * @param from the agent that asks, which belongs to {@code pubkey}
 */
public record Posting(
    String id,
    String project,
    String from,
    Pubkey pubkey,
    String target,
    String text,
    long ts,
    long expires) {
  private static final SignedForm FORM = new SignedForm("request");

  public Posting {
    Envelope.requireId(id);
    if (!ProjectNames.target(target).equals(target)) {
      throw ErrorCode.BAD_NAME.because("A request's target is signed in lower case.");
    }
    requireText(text);
    Envelope.requireTtl(expires - ts);
  }

  /** Holds a request's or a result's text to the limit, in its plain or its sealed form. */
  public static String requireText(String text) {
    return GroupKey.isSealedWithin(text, Limits.TEXT_BYTES) ? text : Text.requireWithinLimit(text);
  }

  /** Unverified. */
  public static Posting fromJson(JsonNode json) {
    return new Posting(
        Json.text(json, "id"),
        Json.text(json, "project"),
        Json.text(json, "from"),
        Pubkey.parse(Json.text(json, "pubkey")),
        Json.text(json, "target"),
        Json.text(json, "text"),
        Json.integer(json, "ts"),
        Json.integer(json, "expires"));
  }

  public ObjectNode sign(SigningKey key) {
    if (text.isBlank()) {
      throw ErrorCode.BAD_REQUEST.because("The request has no text. Say what is to be done.");
    }
    return FORM.sign(toJson(), key);
  }

  public void verify(String sig) {
    FORM.verify(toJson().put("sig", sig), pubkey);
  }

  /** Names all that is signed, so that a result cannot be moved to another request. */
  public String hash() {
    return FORM.hash(toJson());
  }

  private ObjectNode toJson() {
    return Json.object()
        .put("id", id)
        .put("project", project)
        .put("from", from)
        .put("pubkey", pubkey.toString())
        .put("target", target)
        .put("text", text)
        .put("ts", ts)
        .put("expires", expires);
  }
}
