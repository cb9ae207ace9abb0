package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Pubkey;
import java.sql.SQLException;
import java.util.List;

/**
 * The files beside a request and its result. Their lists count against the project, and they
 * against their sender.
 */
public record RequestFiles(Tx tx) {
  /**
   * @param list as it is stored, which may be sealed
   * @param ids the uploads that it names
   */
  public record Given(String list, List<String> ids) {}

  void addToText(StoredProject project, String id, Given given, Pubkey uploader)
      throws SQLException {
    add(project, id, "attachments", given, uploader);
  }

  void addToResult(StoredProject project, String id, Given given, Pubkey uploader)
      throws SQLException {
    add(project, id, "result_attachments", given, uploader);
  }

  void releaseResult(StoredRequest request) throws SQLException {
    tx.attachments().release(request.project(), request.id() + "/result_attachments");
  }

  /** For a request that is forgotten. */
  void release(StoredRequest request) throws SQLException {
    tx.attachments().release(request.project(), request.id() + "/attachments");
    releaseResult(request);
  }

  private void add(StoredProject project, String id, String column, Given given, Pubkey uploader)
      throws SQLException {
    if (given.list.isEmpty()) {
      return;
    }
    project.requireStorable(given.list);
    if (!project.isSealed()) {
      Attachment.listIn(given.list);
    }
    byte[] list = given.list.getBytes(UTF_8);
    tx.quota().take(project.id(), list.length);
    tx.sql.send(
        "UPDATE request SET " + column + " = ?, bytes = bytes + ? WHERE project = ? AND id = ?",
        list,
        list.length,
        project.id(),
        id);
    tx.attachments().bind(given.ids, uploader, project.id(), id + "/" + column);
  }
}
