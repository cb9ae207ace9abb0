package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.SigningKey;

/**
 * The end of a request, as its holder signs it.
 *
 * @param request the {@link Posting#hash} of what it answers
 * @param outcome done or failed
 * @param from the agent that held it
 * @param text empty for none
 * @param attachments as {@link Attachment#toText} gives them
 */
public record Result(
    String request,
    long attempt,
    WorkRequest.State outcome,
    String from,
    Pubkey pubkey,
    String text,
    String attachments) {
  private static final SignedForm FORM = new SignedForm("result");

  /** Returns the signature. */
  public String sign(SigningKey key) {
    return Json.text(FORM.sign(toJson(), key), "sig");
  }

  public void verify(String sig) {
    FORM.verify(toJson().put("sig", sig), pubkey);
  }

  private ObjectNode toJson() {
    return Attachment.putList(Json.object(), attachments)
        .put("request", request)
        .put("attempt", attempt)
        .put("outcome", outcome.toString())
        .put("from", from)
        .put("pubkey", pubkey.toString())
        .put("text", text);
  }
}
