package dev.rollcall.broker.internal.mailbox.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Limits;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Acknowledges a batch of cursors and reads their pages, with one call of {@code mail_read}. */
final class Reads {
  private static final double READS_PER_BATCH = 256;

  /** The server looks at all that are asked for, even if few fit into its answer. */
  private static final double MESSAGES_PER_BATCH = 16_384;

  /** Room for one whole page. The driver holds a batch's payloads outside the memory budget. */
  private static final int BYTES_PER_BATCH = Limits.BODY_BYTES;

  static final class Read extends Batches.Request<Page> {
    private final Cursor cursor;
    private final int max;

    /** With a {@code max} of 0 it only acknowledges. */
    Read(Cursor cursor, int max) {
      this.cursor = cursor;
      this.max = max;
    }

    @Override
    double share() {
      return Math.max(1 / READS_PER_BATCH, max / MESSAGES_PER_BATCH);
    }

    private Evictions.Mark mark() {
      return requireNonNullElse(cursor.evictions(), new Evictions.Mark(0, 0));
    }
  }

  private Reads() {}

  static void serve(Sql sql, List<Read> batch, long awaited, long now) throws SQLException {
    sql.scan(
        "CALL mail_read(?, ?, ?, ?, ?, ?, ?, ?, ?)",
        row -> answer(batch, row),
        awaited,
        now,
        BYTES_PER_BATCH,
        batch.stream().map(read -> read.cursor.mailbox().toString()).toArray(String[]::new),
        batch.stream().mapToLong(read -> read.cursor.seq()).toArray(),
        batch.stream().mapToLong(read -> read.cursor.tag()).toArray(),
        batch.stream().mapToLong(read -> read.mark().tag()).toArray(),
        batch.stream().mapToLong(read -> read.mark().total()).toArray(),
        batch.stream().mapToInt(read -> read.max).toArray());
  }

  /** Leaves unanswered the reads whose pages the server cut short or did not come to. */
  private static boolean answer(List<Read> batch, ResultSet row) throws SQLException {
    Long[] blockedBy = (Long[]) row.getArray("blocked_by").getArray();
    Evictions.Count[] evictions = new Evictions.Count[batch.size()];
    Arrays.fill(evictions, Evictions.Count.NONE);
    for (Long[] count : rowsIn(row, "evictions")) {
      evictions[count[0].intValue() - 1] = new Evictions.Count(count[1], count[2], count[3]);
    }
    Long[][] messages = rowsIn(row, "messages");
    byte[][] payloads =
        messages.length == 0 ? new byte[0][] : (byte[][]) row.getArray("payloads").getArray();
    boolean cut = Arrays.stream(payloads).mapToLong(each -> each.length).sum() > BYTES_PER_BATCH;

    int next = 0;
    for (int i = 0; i < batch.size(); i++) {
      Read read = batch.get(i);
      Page.Builder page = new Page.Builder(read.max, 0);
      Map<Long, Cursor> cursors = new HashMap<>();
      for (; next < messages.length && messages[next][0] == i + 1; next++) {
        Long[] message = messages[next];
        if (!page.isFull()) {
          cursors.put(message[1], new Cursor(read.cursor.mailbox(), message[1], message[2], null));
          page.offer(message[1], Payload.of(payloads[next]), message[3]);
        }
      }
      read.blockedBy = blockedBy[i];
      boolean whole = !cut || next < messages.length || page.isFull() || read.max == 0;
      if (read.blockedBy == 0 && whole) {
        read.answer =
            evictions[i].reportIn(page.build(seq -> cursors.getOrDefault(seq, read.cursor).text()));
      }
    }
    return false;
  }

  private static Long[][] rowsIn(ResultSet row, String column) throws SQLException {
    Array rows = row.getArray(column);
    return rows == null ? new Long[0][] : (Long[][]) rows.getArray();
  }
}
