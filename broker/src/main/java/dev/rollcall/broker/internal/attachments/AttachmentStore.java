package dev.rollcall.broker.internal.attachments;

import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Attachments, within one transaction. Each begins as an upload, which lapses after 6 hours. Before
 * that it is kept until its mail expires, or bound to a text of a project. One whose {@code due}
 * has passed is gone for every caller, and {@link #sweepOne} deletes it later.
 */
public record AttachmentStore(Sql sql, long now) {
  public static final String LAYER = "attachments";

  /** The column {@code beside} is null for an upload, "mail", or a name for a project's text. */
  public static final List<String> SCHEMA =
      List.of(
          """
      CREATE TABLE attachment (
        id TEXT PRIMARY KEY, uploader TEXT NOT NULL, account TEXT NOT NULL, size BIGINT NOT NULL,
        due BIGINT NOT NULL, project TEXT, beside TEXT);
      CREATE INDEX attachment_due ON attachment (due, account, size);
      CREATE INDEX attachment_beside ON attachment (project, beside) WHERE project IS NOT NULL;
      CREATE TABLE attachment_chunk (
        attachment TEXT NOT NULL, number BIGINT NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (attachment, number))
      """);

  /** What a file counts beside its size: its tags and rows. It also bounds how many there are. */
  static final int OVERHEAD_BYTES = 16 * 1024;

  private static final long UPLOAD_MS = 6 * 3_600_000L;
  private static final String WEIGHT = "sum(size + " + OVERHEAD_BYTES + ")";

  private record Row(String uploader, long size, @Nullable String beside) {}

  /** Of one file. Making room for new ones takes the lock {@link #LAYER} as well. */
  static String lockOf(String id) {
    return "attachment " + id;
  }

  /** Keeps finished uploads for as long as a project's text, and for its members alone. */
  public void bind(List<String> ids, Pubkey uploader, String project, String beside)
      throws SQLException {
    for (String id : ids) {
      Row row = own(id, uploader);
      if (row.beside != null || !missing(id, row.size).isEmpty()) {
        throw ErrorCode.BAD_REQUEST.because(
            "The attachment " + id + " is unfinished, or belongs to another text. Upload it anew.");
      }
      sql.update(
          "UPDATE attachment SET project = ?, beside = ?, due = ? WHERE id = ?",
          project,
          beside,
          Long.MAX_VALUE,
          id);
    }
  }

  public void release(String project, String beside) throws SQLException {
    sql.update("UPDATE attachment SET due = 0 WHERE project = ? AND beside = ?", project, beside);
  }

  public void releaseAll(String project) throws SQLException {
    sql.update("UPDATE attachment SET due = 0 WHERE project = ?", project);
  }

  /** Frees an account's uploads and its mail's files, and if asked those in projects too. */
  public int releaseFrom(String account, boolean inProjects) throws SQLException {
    return sql.update(
        "UPDATE attachment SET due = 0 WHERE account = ? AND (project IS NULL OR ?)",
        account,
        inProjects);
  }

  /**
   * @param project whose member asks, or null for the files of mail
   */
  public byte[] chunk(String id, int number, @Nullable String project) throws SQLException {
    return sql.first(
            """
            SELECT c.body FROM attachment a JOIN attachment_chunk c ON c.attachment = a.id
            WHERE a.id = ? AND c.number = ? AND a.due >= ? AND coalesce(a.project, '') = ?""",
            row -> row.getBytes("body"),
            id,
            number,
            now,
            project == null ? "" : project)
        .orElseThrow(AttachmentStore::gone);
  }

  public Map<String, Long> bytesByAccount(boolean inProjects) throws SQLException {
    return sql.totals(
        "SELECT account, "
            + WEIGHT
            + " FROM attachment WHERE due >= ? AND (project IS NOT NULL) = ? GROUP BY account",
        now,
        inProjects);
  }

  /** What an account holds, or with null all of them. */
  long bytesOf(@Nullable String account) throws SQLException {
    return sql.number(
        "SELECT " + WEIGHT + " FROM attachment WHERE due >= ? AND account = coalesce(?, account)",
        now,
        account);
  }

  /** Returns whether the upload is new, and so needs room. */
  boolean begin(String id, long size, Pubkey uploader, String account) throws SQLException {
    if (find(id).isPresent()) {
      if (own(id, uploader).size != size) {
        throw ErrorCode.BAD_REQUEST.because(
            "The attachment " + id + " was begun with another size. Upload it under a new id.");
      }
      return false;
    }
    delete(id);
    sql.update(
        "INSERT INTO attachment (id, uploader, account, size, due) VALUES (?, ?, ?, ?, ?)",
        id,
        uploader,
        account,
        size,
        now + UPLOAD_MS);
    return true;
  }

  List<Integer> missing(String id, long size) throws SQLException {
    Set<Integer> stored =
        new HashSet<>(
            sql.list(
                "SELECT number FROM attachment_chunk WHERE attachment = ?",
                row -> row.getInt("number"),
                id));
    return IntStream.range(0, ChunkCipher.chunks(size))
        .filter(number -> !stored.contains(number))
        .boxed()
        .toList();
  }

  /** A chunk that is stored never changes. */
  int put(String id, int number, byte[] body, Pubkey uploader) throws SQLException {
    long size = own(id, uploader).size;
    if (number >= ChunkCipher.chunks(size)
        || body.length != ChunkCipher.plainBytes(size, number) + ChunkCipher.TAG_BYTES) {
      throw ErrorCode.BAD_REQUEST.because(
          "A file of %d bytes has no chunk %d of %d sealed bytes. Check its size and chunks."
              .formatted(size, number, body.length));
    }
    return sql.update(
        "INSERT INTO attachment_chunk (attachment, number, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        id,
        number,
        body);
  }

  /** Mail that is sent again makes its files stay longer, never shorter. */
  void keepForMail(String id, long expires) throws SQLException {
    sql.update(
        "UPDATE attachment SET beside = 'mail', due = ? WHERE id = ? AND (beside IS NULL OR due < ?)",
        expires,
        id,
        expires);
  }

  /** Spares what a text has taken, so that it is safe after a call whose answer was lost. */
  int discard(String id, Pubkey uploader) throws SQLException {
    return sql.update(
        "UPDATE attachment SET due = 0 WHERE id = ? AND uploader = ? AND beside IS NULL",
        id,
        uploader);
  }

  Optional<String> overdue() throws SQLException {
    return sql.first(
        "SELECT id FROM attachment WHERE due < ? LIMIT 1", row -> row.getString("id"), now);
  }

  /** One file a commit, so that mail gets its turn in between. Returns whether there was one. */
  boolean sweepOne() throws SQLException {
    Optional<String> id = overdue();
    if (id.isPresent() && find(id.get()).isEmpty()) {
      delete(id.get());
    }
    return id.isPresent();
  }

  private void delete(String id) throws SQLException {
    sql.update("DELETE FROM attachment_chunk WHERE attachment = ?", id);
    sql.update("DELETE FROM attachment WHERE id = ?", id);
  }

  private Row own(String id, Pubkey uploader) throws SQLException {
    Row row = find(id).orElseThrow(AttachmentStore::gone);
    if (!row.uploader.equals(uploader.toString())) {
      throw ErrorCode.WRONG_KEY.because("Another key uploaded the attachment " + id + ".");
    }
    return row;
  }

  /** Also locks it. */
  private Optional<Row> find(String id) throws SQLException {
    sql.lock(lockOf(id));
    return sql.first(
        "SELECT uploader, size, beside FROM attachment WHERE id = ? AND due >= ?",
        row -> new Row(row.getString("uploader"), row.getLong("size"), row.getString("beside")),
        id,
        now);
  }

  private static RollcallException gone() {
    return ErrorCode.UNKNOWN_ATTACHMENT.because(
        "The broker no longer has that attachment. Files go when their mail expires, or with their request or broadcast. Ask its sender for it again.");
  }
}
