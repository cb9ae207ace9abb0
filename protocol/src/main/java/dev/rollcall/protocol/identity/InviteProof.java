package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;

/** Shows a relay that a reader holds an invite, and may have its log and its wraps. */
public record InviteProof(String log, Pubkey invite, Pubkey reader) {
  private static final SignedForm FORM = new SignedForm("invite-read");

  public static ObjectNode sign(String log, SigningKey invite, Pubkey reader) {
    return FORM.sign(
        Json.object()
            .put("log", log)
            .put("invite", invite.pubkey().toString())
            .put("reader", reader.toString()),
        invite);
  }

  public static InviteProof verify(JsonNode json) {
    InviteProof proof =
        new InviteProof(
            Json.text(json, "log"),
            Pubkey.parse(Json.text(json, "invite")),
            Pubkey.parse(Json.text(json, "reader")));
    FORM.verify(json, proof.invite);
    return proof;
  }
}
