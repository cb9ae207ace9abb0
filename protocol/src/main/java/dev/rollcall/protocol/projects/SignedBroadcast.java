package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;
import java.util.List;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Words for every other agent of a project. A sealed project's broker gets the last three fields
 * sealed.
 *
 * @param project a sealed project's id, or a readable one's name
 * @param from the agent that speaks, which belongs to {@code pubkey}, or else {@code @MEMBER}
 * @param cap the capability that its readers have; null for all
 * @param attachments as {@link Attachment#toText} gives them
 */
public record SignedBroadcast(
    String id,
    String project,
    String from,
    Pubkey pubkey,
    long ts,
    boolean urgent,
    boolean pin,
    @Nullable String cap,
    String text,
    String attachments,
    String sig) {
  private static final SignedForm FORM = new SignedForm("broadcast");

  /**
   * With what the broker adds.
   *
   * @param seq the event of its posting
   * @param pinned whether it still is
   */
  public record Stored(long seq, boolean pinned, SignedBroadcast broadcast) {}

  /** Newest first. */
  public record Page(List<Stored> broadcasts, boolean more) {}

  /** With the names of the agents that it is for, and that have not read it. */
  public record Progress(Stored stored, List<String> unreadBy) {}

  public SignedBroadcast {
    Envelope.requireId(id);
    Posting.requireText(text);

    if (text.isBlank() && attachments.isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because(
          "The text is empty, so nothing was broadcast. Give a text.");
    }
    if (cap != null && !ProjectNames.capability(cap).equals(cap)) {
      throw ErrorCode.BAD_NAME.because("A broadcast's capability is signed in lower case.");
    }
  }

  /** Unverified. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static SignedBroadcast fromJson(JsonNode json) {
    return new SignedBroadcast(
        Json.text(json, "id"),
        Json.text(json, "project"),
        Json.text(json, "from"),
        Pubkey.parse(Json.text(json, "pubkey")),
        Json.integer(json, "ts"),
        json.path("urgent").booleanValue(),
        json.path("pin").booleanValue(),
        Json.optionalText(json, "cap"),
        Json.text(json, "text"),
        Attachment.textIn(json),
        Json.text(json, "sig"));
  }

  public SignedBroadcast signedBy(SigningKey key) {
    return withTexts(text, attachments, Json.text(FORM.sign(asSigned(), key), "sig"));
  }

  public void verify() {
    FORM.verify(asSigned(), pubkey);
    Attachment.listIn(attachments);
  }

  /** Seals or opens it: {@code change} gets each text's context, and the text. */
  public SignedBroadcast mapTexts(BinaryOperator<String> change) {
    String place = "broadcast/" + id;
    return withTexts(
        change.apply(place + "/text", text),
        change.apply(place + "/attachments", attachments),
        change.apply(place + "/sig", sig));
  }

  public SignedBroadcast withTexts(String text, String attachments, String sig) {
    return new SignedBroadcast(
        id, project, from, pubkey, ts, urgent, pin, cap, text, attachments, sig);
  }

  @JsonValue
  public ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("id", id)
            .put("project", project)
            .put("from", from)
            .put("pubkey", pubkey.toString())
            .put("ts", ts)
            .put("text", text)
            .put("sig", sig);
    if (urgent) {
      json.put("urgent", true);
    }
    if (pin) {
      json.put("pin", true);
    }
    if (!attachments.isEmpty()) {
      json.put("attachments", attachments);
    }
    return Json.putIfPresent(json, "cap", cap);
  }

  private ObjectNode asSigned() {
    return Attachment.putList(toJson(), attachments);
  }
}
