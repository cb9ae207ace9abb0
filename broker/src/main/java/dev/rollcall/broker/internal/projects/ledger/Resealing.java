package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SignedForm;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.WorkRequest;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Puts sealed texts in place of the plain ones from before a project was sealed, and no others. */
public record Resealing(Tx tx, StoredProject project) {
  public Resealing {
    if (!project.isSealed()) {
      throw ErrorCode.NOT_ALLOWED.because(project.name() + " has no log yet. Start its log first.");
    }
  }

  public void request(JsonNode texts) throws SQLException {
    String id = Envelope.requireId(Json.text(texts, "id"));
    WorkRequest stored = tx.requests().findWhole(project.id(), id).orElse(null);
    if (stored == null) {
      return;
    }
    String text = replace(stored.text(), texts, "text", Limits.TEXT_BYTES);
    String result = replace(stored.result(), texts, "result", Limits.TEXT_BYTES);
    long growth = size(text) + size(result) - size(stored.text()) - size(stored.result());
    String files =
        replace(stored.attachments().text(), texts, "attachments", Attachment.LIST_CHARS);
    String resultFiles =
        replace(
            stored.resultAttachments().text(), texts, "result_attachments", Attachment.LIST_CHARS);
    growth +=
        size(files)
            + size(resultFiles)
            - size(stored.attachments().text())
            - size(stored.resultAttachments().text());
    tx.quota().count(project.id(), growth);
    tx.sql.send(
        "UPDATE request SET body = ?, sig = ?, result = ?, result_sig = ?, reassigned_sig = ?, attachments = ?, result_attachments = ?, bytes = bytes + ? WHERE project = ? AND id = ?",
        Tables.bytes(text),
        replace(stored.sig(), texts, "sig", SignedForm.SIGNATURE_DIGITS),
        Tables.bytes(result),
        replace(stored.resultSig(), texts, "result_sig", SignedForm.SIGNATURE_DIGITS),
        replace(
            stored.reassigned() == null ? null : stored.reassigned().sig(),
            texts,
            "reassigned_sig",
            SignedForm.SIGNATURE_DIGITS),
        Tables.bytes(files),
        Tables.bytes(resultFiles),
        growth,
        project.id(),
        id);
  }

  public void broadcast(JsonNode texts) throws SQLException {
    String id = Envelope.requireId(Json.text(texts, "id"));
    for (Broadcasts.Row row : tx.broadcasts().where("project = ? AND id = ?", project.id(), id)) {
      SignedBroadcast stored = tx.broadcasts().body(project.id(), id);
      SignedBroadcast sealed = SignedBroadcast.fromJson(texts);
      if (GroupKey.namedIn(stored.sig()).isEmpty()) {
        project.requireStorable(sealed.text());
        project.requireStorable(sealed.attachments());
        tx.broadcasts()
            .replaceBody(
                row,
                stored.withTexts(
                    sealed.text(),
                    sealed.attachments(),
                    checked(sealed.sig(), SignedForm.SIGNATURE_DIGITS)));
      }
    }
  }

  public void card(String name, String sealed) throws SQLException {
    StoredAgent agent = tx.agents().withName(project.id(), ProjectNames.agent(name)).orElse(null);
    if (agent != null && GroupKey.namedIn(agent.card()).isEmpty()) {
      byte[] card = Tables.bytes(checked(sealed, 3 * ProjectLimits.CARD_CHARS));
      tx.agents().set(agent, "card = ?", card);
    }
  }

  private @Nullable String replace(
      @Nullable String stored, JsonNode texts, String field, int limit) {
    String sealed = Json.optionalText(texts, field);
    return stored == null || sealed == null || GroupKey.namedIn(stored).isPresent()
        ? stored
        : checked(sealed, limit);
  }

  private String checked(String sealed, int limit) {
    project.requireStorable(sealed);
    if (!GroupKey.isSealedWithin(sealed, limit)) {
      throw ErrorCode.TOO_LARGE.because(
          "A sealed text is longer than its plain form can be. Seal the stored text as it is.");
    }
    return sealed;
  }

  private static long size(@Nullable String text) {
    return text == null ? 0 : text.getBytes(UTF_8).length;
  }
}
