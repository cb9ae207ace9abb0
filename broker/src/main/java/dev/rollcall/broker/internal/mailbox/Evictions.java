package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Hex;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The table {@code eviction}, the same in both stores: how many messages each mailbox lost, until
 * its reader acknowledges a page that said so. Such a page's cursor ends with a {@link Mark}.
 */
public final class Evictions {
  public static final String LAYER = "evictions";

  /** A row goes once all of it is acknowledged. Its random tag keeps old marks off the next. */
  public static final List<String> SCHEMA =
      List.of(
          """
          CREATE TABLE eviction (
            recipient TEXT PRIMARY KEY,
            tag BIGINT NOT NULL,
            total BIGINT NOT NULL,
            acknowledged BIGINT NOT NULL)""");

  /** A store's own cursor has this many hex digits, and so has a mark. */
  private static final int DIGITS = 32;

  private static final HexFormat HEX = HexFormat.of();

  /** How far a mailbox's count had got when a page was read. */
  public record Mark(long tag, long total) {
    public static @Nullable Mark in(@Nullable String cursor) {
      if (cursor == null || !Hex.isLowercase(cursor, 2 * DIGITS)) {
        return null;
      }
      String mark = cursor.substring(DIGITS);
      return new Mark(
          HexFormat.fromHexDigitsToLong(mark, 0, DIGITS / 2),
          HexFormat.fromHexDigitsToLong(mark, DIGITS / 2, DIGITS));
    }
  }

  /** One mailbox's row. */
  public record Count(long tag, long total, long acknowledged) {
    public static final Count NONE = new Count(0, 0, 0);

    /** Null columns, as of an outer join, give {@link #NONE}. */
    public static Count from(ResultSet row) throws SQLException {
      return new Count(row.getLong("tag"), row.getLong("total"), row.getLong("acknowledged"));
    }

    /** What is left once the mark is acknowledged. One from before a restore may reach too far. */
    public Count after(@Nullable Mark mark) {
      return mark != null && mark.tag == tag && mark.total > acknowledged && mark.total <= total
          ? new Count(tag, total, mark.total)
          : this;
    }

    public Page reportIn(Page page) {
      if (total == acknowledged) {
        return page;
      }
      String cursor = page.cursor() + HEX.toHexDigits(tag) + HEX.toHexDigits(total);
      return new Page(page.messages(), cursor, total - acknowledged);
    }
  }

  private Evictions() {}

  /** The part of a cursor that covers messages. */
  public static String withoutMark(String cursor) {
    return cursor.length() == 2 * DIGITS ? cursor.substring(0, DIGITS) : cursor;
  }

  public static Count of(Sql sql, Address mailbox) throws SQLException {
    String query = "SELECT tag, total, acknowledged FROM eviction WHERE recipient = ?";
    return sql.first(query, Count::from, mailbox).orElse(Count.NONE);
  }

  public static void add(Sql sql, Map<String, Long> countByMailbox) throws SQLException {
    if (!countByMailbox.isEmpty()) {
      long tag = ThreadLocalRandom.current().nextLong();
      sql.updateEach(
          """
          INSERT INTO eviction (recipient, tag, total, acknowledged) VALUES (?, ?, ?, 0)
          ON CONFLICT (recipient) DO UPDATE SET total = eviction.total + excluded.total""",
          countByMailbox.entrySet().stream()
              .map(lost -> new Object[] {lost.getKey(), tag, lost.getValue()})
              .toList());
    }
  }

  /** Returns whether the mark covered anything. */
  public static boolean acknowledge(Sql sql, Address mailbox, Mark mark) throws SQLException {
    Count before = of(sql, mailbox);
    Count after = before.after(mark);
    if (after.equals(before)) {
      return false;
    } else if (after.acknowledged == after.total) {
      sql.update("DELETE FROM eviction WHERE recipient = ?", mailbox);
    } else {
      sql.update(
          "UPDATE eviction SET acknowledged = ? WHERE recipient = ?", after.acknowledged, mailbox);
    }
    return true;
  }
}
