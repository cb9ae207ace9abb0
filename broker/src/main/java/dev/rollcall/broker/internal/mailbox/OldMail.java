package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.broker.internal.storage.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the mail over 30 days old that gives way to a send, in either store. */
public final class OldMail {
  public static final long AGE_MS = 30 * 24 * 3_600_000L;

  /** Mail that expires within 30 days, as all of Rollcall's own does, costs this index nothing. */
  public static final String INDEX =
      "CREATE INDEX mail_by_age ON mail (received_at, seq, sender, weight) WHERE expires - received_at > 2592000000";

  /** More than the largest send needs, unless a cap was lowered. Then each try takes a step. */
  private static final int AT_ONCE = 10_000;

  private static final int FREED_AT_ONCE = 1000;

  private static final String OLDEST =
      """
      SELECT seq, recipient, sender, weight FROM mail
      WHERE expires - received_at > 2592000000 AND received_at < ? AND sender = coalesce(?, sender)
      ORDER BY received_at, seq LIMIT ?""";

  public record Row(long seq, String recipient, String sender, long weight) {}

  /** Where a store finds its old mail. */
  public interface Source {
    /**
     * The oldest that came before a time, from one sender or any, in a list that may be changed.
     */
    List<Row> oldest(@Nullable String sender, long before, long limit) throws SQLException;
  }

  private OldMail() {}

  /** Chooses from the table {@code mail}. */
  public static List<Row> toEvict(
      Sql sql, String sender, long senderShort, long storeShort, long now) throws SQLException {
    Source table = (from, before, limit) -> sql.list(OLDEST, OldMail::row, before, from, limit);
    return toEvict(table, sender, senderShort, storeShort, now);
  }

  /**
   * The oldest messages that make up both shortages, or none if the send would be refused anyway.
   *
   * @param senderShort bytes beyond the sender's share, which only its own mail can free
   * @param storeShort bytes beyond the store's cap
   */
  public static List<Row> toEvict(
      Source source, String sender, long senderShort, long storeShort, long now)
      throws SQLException {
    List<Row> chosen = new ArrayList<>();
    long freed = 0;
    if (senderShort > 0) {
      freed = take(oldest(source, sender, senderShort, now), senderShort, chosen);
    }
    if (freed >= senderShort && freed < storeShort) {
      List<Row> others = oldest(source, null, storeShort, now);
      others.removeAll(new HashSet<>(chosen));
      freed += take(others, storeShort - freed, chosen);
    }
    boolean enough = freed >= Math.max(senderShort, storeShort);
    return enough || chosen.size() >= AT_ONCE ? chosen : List.of();
  }

  /** Some of a sender's mail, of any age, for the operator to free. Empty once there is none. */
  public static List<Row> someFrom(Sql sql, String sender) throws SQLException {
    return sql.list(
        "SELECT seq, recipient, sender, weight FROM mail WHERE sender = ? LIMIT ?",
        OldMail::row,
        sender,
        FREED_AT_ONCE);
  }

  private static long take(List<Row> rows, long wantedBytes, List<Row> chosen) {
    long bytes = 0;
    for (int i = 0; i < rows.size() && bytes < wantedBytes; i++) {
      chosen.add(rows.get(i));
      bytes += rows.get(i).weight;
    }
    return bytes;
  }

  /** As many as it would take to free those bytes if all were empty. */
  private static List<Row> oldest(Source source, @Nullable String sender, long bytes, long now)
      throws SQLException {
    return source.oldest(sender, now - AGE_MS, Math.min(AT_ONCE, bytes / MailLimits.weigh(0) + 1));
  }

  private static Row row(ResultSet row) throws SQLException {
    return new Row(
        row.getLong("seq"),
        row.getString("recipient"),
        row.getString("sender"),
        row.getLong("weight"));
  }
}
