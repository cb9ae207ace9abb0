package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Attachment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which files this home's mail has. */
public final class AttachmentLists {
  private AttachmentLists() {}

  /** The files of the mail that is on its way, by its id. */
  public static Map<String, List<Attachment>> inTransit(Sql sql) {
    Map<String, List<Attachment>> lists = new HashMap<>();
    sql.scan(
        "SELECT id, attachments FROM outbox WHERE attachments IS NOT NULL AND outcome IS NULL",
        row ->
            lists.put(row.getString("id"), Attachment.listIn(row.getString("attachments")))
                == null);
    return lists;
  }

  /** For each file that was sent, whether unread mail that lasted until {@code since} has it. */
  public static Map<String, Boolean> stillNeeded(Sql sql, long since) {
    Map<String, Boolean> needed = new HashMap<>();
    sql.scan(
        """
        SELECT file.value ->> 'id' AS file, max(outcome IS NOT 'read' AND expires >= ?) AS needed
        FROM outbox, json_each(attachments) AS file WHERE attachments IS NOT NULL GROUP BY 1""",
        row -> needed.put(row.getString("file"), row.getBoolean("needed")) == null,
        since);
    return needed;
  }
}
