package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.identity.GroupKey;
import java.util.List;

/**
 * The part of a request that its author signs.
 *
 * @param project a sealed project's id, or a readable one's name
 * @param from the agent that asks, which belongs to {@code pubkey}, or else {@code @MEMBER}
 * @param expires when it ends if it is still open. Time spent blocked is added.
 * @param after the earlier requests that must be done first
 * @param attachments as {@link Attachment#toText} gives them
 */
public record Posting(
    String id,
    String project,
    String from,
    Pubkey pubkey,
    String target,
    String text,
    long ts,
    long expires,
    List<String> after,
    Priority priority,
    String attachments) {
  private static final SignedForm FORM = new SignedForm("request");

  public Posting {
    Envelope.requireId(id);
    requireTarget(target);
    requireText(text);
    Envelope.requireTtl(expires - ts);
    after = List.copyOf(after);
    after.forEach(Envelope::requireId);
    requireFewPredecessors(after);
  }

  /** One of normal priority, which waits for no other. */
  public Posting(
      String id,
      String project,
      String from,
      Pubkey pubkey,
      String target,
      String text,
      long ts,
      long expires) {
    this(id, project, from, pubkey, target, text, ts, expires, List.of(), Priority.NORMAL, "");
  }

  public static void requireFewPredecessors(List<String> after) {
    if (after.size() > ProjectLimits.PREDECESSORS) {
      throw ErrorCode.TOO_LARGE.because(
          "A request may come after "
              + ProjectLimits.PREDECESSORS
              + " others at most. Name fewer.");
    }
  }

  static void requireTarget(String target) {
    if (!ProjectNames.target(target).equals(target)) {
      throw ErrorCode.BAD_NAME.because("A request's target is signed in lower case.");
    }
  }

  /** Holds a request's or a result's text to the limit, in its plain or its sealed form. */
  public static String requireText(String text) {
    return GroupKey.isSealedWithin(text, Limits.TEXT_BYTES) ? text : Text.requireWithinLimit(text);
  }

  /** The same for the reason of a release. */
  public static String requireReason(String reason) {
    if (reason.length() > ProjectLimits.REASON_CHARS
        && !GroupKey.isSealedWithin(reason, 3 * ProjectLimits.REASON_CHARS)) {
      throw ErrorCode.TOO_LARGE.because(
          "A reason may have " + ProjectLimits.REASON_CHARS + " characters at most. Shorten it.");
    }
    return reason;
  }

  /** Unverified. */
  public static Posting fromJson(JsonNode json) {
    if (json.hasNonNull("after") && !json.get("after").isArray()) {
      throw ErrorCode.BAD_REQUEST.because("\"after\" must be an array of requests' ids.");
    }
    String priority = Json.optionalText(json, "priority");
    return new Posting(
        Json.text(json, "id"),
        Json.text(json, "project"),
        Json.text(json, "from"),
        Pubkey.parse(Json.text(json, "pubkey")),
        Json.text(json, "target"),
        Json.text(json, "text"),
        Json.integer(json, "ts"),
        Json.integer(json, "expires"),
        json.path("after").valueStream().map(JsonNode::asText).toList(),
        priority == null ? Priority.NORMAL : Priority.parse(priority),
        Attachment.textIn(json));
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
    ObjectNode json =
        Json.object()
            .put("id", id)
            .put("project", project)
            .put("from", from)
            .put("pubkey", pubkey.toString())
            .put("target", target)
            .put("text", text)
            .put("ts", ts)
            .put("expires", expires);
    Attachment.putList(json, attachments);
    if (!after.isEmpty()) {
      after.forEach(json.putArray("after")::add);
    }
    return priority == Priority.NORMAL ? json : json.put("priority", priority.toString());
  }
}
