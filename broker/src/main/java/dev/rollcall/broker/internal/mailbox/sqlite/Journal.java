package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The table {@code mail_journal} and its copy in memory: what happened lately, a row for each
 * commit. Rows leave from the old end only, so a removal is never dropped before the mail that it
 * removed.
 *
 * <p>A row is a series of records, each a tag byte and big-endian fields. Text is a length byte and
 * ASCII.
 *
 * <pre>
 * F sender, received_at    holds for the mail that follows in this row
 * T address                holds for the mail and removals that follow in this row
 * M seq, expires, id, payload length (4 bytes), payload
 * R seq                    everything up to it was acknowledged or evicted, in both tiers
 * A seq                    everything up to it moved to the archive
 * </pre>
 */
final class Journal {
  static final String SCHEMA =
      "CREATE TABLE mail_journal (id INTEGER PRIMARY KEY, records BLOB NOT NULL);";

  private static final int ROW_BYTES = 256 * 1024;
  private static final int MAX_RECORD_BYTES = 512;

  // About what the objects beside the bytes take on the heap.
  private static final int HEAP_BYTES_PER_MAIL = 96;
  private static final int HEAP_BYTES_PER_MAILBOX = 640;

  /** What a replay rebuilds. */
  interface Replay {
    SenderUsage sender(String key);

    Mailbox mailbox(Address address) throws SQLException;

    void queue(JournalEntry mail);

    void dequeueThrough(Mailbox mailbox, long seq);

    void removedThrough(Mailbox mailbox, long seq) throws SQLException;
  }

  /** One row, with the messages whose payloads lie in it. */
  static final class Row {
    final long id;
    final List<JournalEntry> mail = new ArrayList<>();

    /** Mailboxes whose archive is behind a removal in this row, and in no later one. */
    final Set<Mailbox> untrimmed = new HashSet<>();

    byte[] bytes = {};
    int queued;
    private int mailboxes;

    Row(long id) {
      this.id = id;
    }

    boolean isSpent() {
      return queued == 0 && untrimmed.isEmpty();
    }

    long heapBytes() {
      return bytes.length
          + (long) mail.size() * HEAP_BYTES_PER_MAIL
          + (long) mailboxes * HEAP_BYTES_PER_MAILBOX;
    }
  }

  private final Sql sql;
  private final ArrayDeque<Row> rows = new ArrayDeque<>();
  private final ArrayDeque<Row> unsaved = new ArrayDeque<>();
  private long heapBytes;
  private int untrimmed;
  private long droppedThrough;

  private Row open = new Row(1);
  private ByteBuffer records = ByteBuffer.allocate(4096);
  private @Nullable SenderUsage sender;
  private long receivedAt;
  private @Nullable Mailbox mailbox;

  Journal(Sql sql) {
    this.sql = sql;
  }

  void replay(Replay replay) throws SQLException {
    sql.scan(
        "SELECT id, records FROM mail_journal ORDER BY id",
        stored -> {
          Row row = new Row(stored.getLong(1));
          row.bytes = stored.getBytes(2);
          try {
            replay(row, replay);
          } catch (RuntimeException e) {
            throw new SQLException("row " + row.id + " of the mail journal is damaged", e);
          }
          keep(row);
          return true;
        });
  }

  void add(JournalEntry mail) {
    Payload payload = mail.payload();
    if (records.position() + payload.length() > ROW_BYTES) {
      seal();
    }
    reserve(payload.length());
    if (!mail.sender.equals(sender) || mail.receivedAt != receivedAt) {
      sender = mail.sender;
      receivedAt = mail.receivedAt;
      putText(records.put((byte) 'F'), sender.key.getBytes(US_ASCII)).putLong(receivedAt);
    }
    turnTo(mail.mailbox);
    records.put((byte) 'M').putLong(mail.seq).putLong(mail.expires);
    putText(records, Objects.requireNonNullElse(mail.id(), "").getBytes(US_ASCII));
    records.putInt(payload.length());
    mail.placeIn(open, records.position());
    records.put(payload.bytes(), payload.offset(), payload.length());
  }

  void addRemoval(Mailbox from) {
    reserve(0);
    turnTo(from);
    records.put((byte) 'R').putLong(from.removedThrough);
    noteRemoval(from, open);
  }

  void addMove(Mailbox from, long throughSeq) {
    reserve(0);
    turnTo(from);
    records.put((byte) 'A').putLong(throughSeq);
  }

  /** Ends the open row. */
  void seal() {
    if (records.position() > 0) {
      open.bytes = Arrays.copyOf(records.array(), records.position());
      for (JournalEntry mail : open.mail) {
        mail.readFrom(open.bytes);
      }
      unsaved.add(open);
      keep(open);
      records.clear();
      sender = null;
      mailbox = null;
    }
  }

  long heapBytes() {
    return heapBytes;
  }

  /** How many mailboxes rely on a removal in some row. */
  int untrimmed() {
    return untrimmed;
  }

  /** The id that the next row will have. */
  long nextId() {
    return open.id;
  }

  @Nullable Row oldest() {
    return rows.peekFirst();
  }

  void dropOldest() {
    Row row = rows.removeFirst();
    heapBytes -= row.heapBytes();
    untrimmed -= row.untrimmed.size();
    row.untrimmed.forEach(trimmed -> trimmed.removalRow = null);
    if (!unsaved.remove(row)) {
      droppedThrough = row.id;
    }
  }

  /** Deletes first, so that new rows reuse the same pages and checkpoints have little to copy. */
  void save() throws SQLException {
    if (droppedThrough > 0) {
      sql.update("DELETE FROM mail_journal WHERE id <= ?", droppedThrough);
      droppedThrough = 0;
    }
    for (Row row = unsaved.poll(); row != null; row = unsaved.poll()) {
      sql.update("INSERT INTO mail_journal (id, records) VALUES (?, ?)", row.id, row.bytes);
    }
  }

  private void noteRemoval(Mailbox from, Row row) {
    if (from.removalRow != null) {
      from.removalRow.untrimmed.remove(from);
      untrimmed--;
    }
    from.removalRow = from.untrimmed ? row : null;
    if (from.untrimmed) {
      row.untrimmed.add(from);
      untrimmed++;
    }
  }

  private void keep(Row row) {
    rows.add(row);
    heapBytes += row.heapBytes();
    open = new Row(row.id + 1);
  }

  private void turnTo(Mailbox next) {
    if (!next.equals(mailbox)) {
      mailbox = next;
      open.mailboxes++;
      putText(records.put((byte) 'T'), next.addressBytes);
    }
  }

  private void reserve(int payloadBytes) {
    int needed = records.position() + MAX_RECORD_BYTES + payloadBytes;
    if (needed > records.capacity()) {
      records = ByteBuffer.allocate(Math.max(needed, 2 * records.capacity())).put(records.flip());
    }
  }

  private void replay(Row row, Replay replay) throws SQLException {
    ByteBuffer in = ByteBuffer.wrap(row.bytes);
    SenderUsage from = null;
    long time = 0;
    Mailbox to = null;
    while (in.hasRemaining()) {
      switch (in.get()) {
        case 'F' -> {
          from = replay.sender(getText(in));
          time = in.getLong();
        }
        case 'T' -> {
          to = replay.mailbox(Address.parse(getText(in)));
          row.mailboxes++;
        }
        case 'M' -> {
          long seq = in.getLong();
          long expires = in.getLong();
          String text = getText(in);
          String id = text.isEmpty() ? null : text;
          int length = in.getInt();
          Payload payload = new Payload(row.bytes, in.position(), length);
          JournalEntry mail =
              new JournalEntry(
                  requireNonNull(to), seq, requireNonNull(from), id, time, expires, payload);
          mail.placeIn(row, in.position());
          mail.readFrom(row.bytes);
          in.position(in.position() + length);
          replay.queue(mail);
        }
        case 'R' -> {
          replay.removedThrough(requireNonNull(to), in.getLong());
          noteRemoval(to, row);
        }
        case 'A' -> replay.dequeueThrough(requireNonNull(to), in.getLong());
        default -> throw new IllegalStateException("unknown record at byte " + in.position());
      }
    }
  }

  private static ByteBuffer putText(ByteBuffer out, byte[] text) {
    return out.put((byte) text.length).put(text);
  }

  private static String getText(ByteBuffer in) {
    byte[] text = new byte[Byte.toUnsignedInt(in.get())];
    in.get(text);
    return new String(text, US_ASCII);
  }
}
