package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a log, whose signatures hold. Whether its signer may do that is for the {@link Log}.
 *
 * @param by the device that signed it for {@code identity}
 */
public record Entry(
    String log, Head head, long ts, Pubkey identity, Pubkey by, String op, JsonNode json) {
  private static final SignedForm OF_DEVICES = new SignedForm("device-entry");
  private static final SignedForm OF_MEMBERS = new SignedForm("member-entry");
  private static final SignedForm INVITE_USE = new SignedForm("invite-use");

  public static Entry verify(JsonNode json) {
    SignedForm form = formOf(Json.text(json, "log"));
    Entry entry = stored(json, form.hash(json));
    form.verify(json, entry.by);
    if (json.has("age_ms")) {
      throw ErrorCode.BAD_ENTRY.because("An entry has no unsigned fields.");
    }
    if (json.has("invite")) {
      ObjectNode used = json.deepCopy();
      used.remove("proof");
      INVITE_USE.verify(used.put("sig", Json.text(json, "proof")), entry.key("invite"));
    }
    return entry;
  }

  /** An entry that was verified before it was stored. */
  public static Entry stored(JsonNode json, String hash) {
    return new Entry(
        Json.text(json, "log"),
        new Head(Json.integer(json, "seq"), hash),
        Json.integer(json, "ts"),
        Pubkey.parse(Json.text(json, "identity")),
        Pubkey.parse(Json.text(json, "by")),
        Json.text(json, "op"),
        json);
  }

  public static String requireLogName(String log) {
    if (!Pubkey.isKey(log) && !Hex.isLowercase(log, 32)) {
      throw ErrorCode.BAD_REQUEST.because("A log is named by an identity's key or a project's id.");
    }
    return log;
  }

  static Entry sign(ObjectNode json, SigningKey device, @Nullable SigningKey invite) {
    if (invite != null) {
      json.put("invite", invite.pubkey().toString());
      json.set("proof", INVITE_USE.sign(json.deepCopy(), invite).get("sig"));
    }
    SignedForm form = formOf(Json.text(json, "log"));
    return stored(form.sign(json, device), form.hash(json));
  }

  public long seq() {
    return head.seq();
  }

  public Pubkey key(String field) {
    return Pubkey.parse(Json.text(json, field));
  }

  List<Pubkey> keys(String field) {
    return json.path(field).valueStream().map(key -> Pubkey.parse(key.asText())).toList();
  }

  private static SignedForm formOf(String log) {
    return Pubkey.isKey(requireLogName(log)) ? OF_DEVICES : OF_MEMBERS;
  }
}
