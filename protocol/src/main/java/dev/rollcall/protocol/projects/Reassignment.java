package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;

/**
 * A further attempt at a request, as its author or an admin signs it.
 *
 * @param request the {@link Posting#hash} of what is opened again
 */
public record Reassignment(
    String request, long attempt, Pubkey pubkey, String target, long expires) {
  private static final SignedForm FORM = new SignedForm("reassignment");

  public Reassignment {
    Posting.requireTarget(target);
  }

  /** Unverified. */
  public static Reassignment fromJson(JsonNode json) {
    return new Reassignment(
        Json.text(json, "request"),
        Json.integer(json, "attempt"),
        Pubkey.parse(Json.text(json, "pubkey")),
        Json.text(json, "target"),
        Json.integer(json, "expires"));
  }

  public ObjectNode sign(SigningKey key) {
    return FORM.sign(toJson(), key);
  }

  public void verify(String sig) {
    FORM.verify(toJson().put("sig", sig), pubkey);
  }

  private ObjectNode toJson() {
    return Json.object()
        .put("request", request)
        .put("attempt", attempt)
        .put("pubkey", pubkey.toString())
        .put("target", target)
        .put("expires", expires);
  }
}
