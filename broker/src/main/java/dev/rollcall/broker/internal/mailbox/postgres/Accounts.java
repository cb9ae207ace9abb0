package dev.rollcall.broker.internal.mailbox.postgres;

import dev.rollcall.broker.internal.storage.Sql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The table {@code mail_usage} as one transaction sees and changes it. Each message counts for its
 * mailbox, for its sender and for {@link #ALL}, so that checking a limit needs no scan.
 */
final class Accounts {
  static final String ALL = "*";

  static final String SCHEMA =
      """
      CREATE TABLE mail_usage (
        account TEXT PRIMARY KEY,
        messages BIGINT NOT NULL,
        bytes BIGINT NOT NULL) WITH (fillfactor = 50);
      """;

  private static final class Balance {
    long storedMessages;
    long storedBytes;
    long addedMessages;
    long addedBytes;
  }

  private final Sql sql;
  private final Map<String, Balance> balances = new HashMap<>();

  Accounts(Sql sql) {
    this.sql = sql;
  }

  /** Counts mail that was copied in. */
  static void recount(Sql sql) throws SQLException {
    sql.update("DELETE FROM mail_usage");
    sql.update(
        """
        INSERT INTO mail_usage (account, messages, bytes)
        SELECT account, count(*), sum(weight)
        FROM mail, unnest(ARRAY[recipient, sender, ?]) account GROUP BY account""",
        ALL);
  }

  /** Mailboxes are the accounts with a # in them. */
  static Map<String, Long> bytesBySender(Sql sql) throws SQLException {
    Map<String, Long> all = new HashMap<>();
    sql.scan(
        "SELECT account, bytes FROM mail_usage WHERE messages > 0 AND account != ? AND account NOT LIKE '%#%'",
        row -> all.put(row.getString("account"), row.getLong("bytes")) == null, ALL);
    return all;
  }

  static void forgetEmpty(Sql sql) throws SQLException {
    sql.update("DELETE FROM mail_usage WHERE messages = 0");
  }

  /** Must name every account that {@link #messages} or {@link #bytes} is then asked for. */
  void load(Set<String> accounts) throws SQLException {
    sql.scan(
        "SELECT account, messages, bytes FROM mail_usage WHERE account = ANY (?::text[])",
        row -> {
          Balance balance = balance(row.getString(1));
          balance.storedMessages = row.getLong(2);
          balance.storedBytes = row.getLong(3);
          return true;
        },
        (Object) accounts.toArray(String[]::new));
  }

  long messages(String account) {
    return balance(account).storedMessages + balance(account).addedMessages;
  }

  long bytes(String account) {
    return balance(account).storedBytes + balance(account).addedBytes;
  }

  /** Both amounts are negative for mail that is removed. */
  void add(String recipient, String sender, int messages, long bytes) {
    for (String account : List.of(recipient, sender, ALL)) {
      Balance balance = balance(account);
      balance.addedMessages += messages;
      balance.addedBytes += bytes;
    }
  }

  void save() throws SQLException {
    balances.values().removeIf(balance -> balance.addedMessages == 0 && balance.addedBytes == 0);
    if (!balances.isEmpty()) {
      sql.update(
          """
          INSERT INTO mail_usage AS u (account, messages, bytes)
          SELECT * FROM unnest(?::text[], ?::bigint[], ?::bigint[])
          ON CONFLICT (account) DO UPDATE
          SET messages = u.messages + excluded.messages, bytes = u.bytes + excluded.bytes""",
          balances.keySet().toArray(String[]::new),
          balances.values().stream().mapToLong(balance -> balance.addedMessages).toArray(),
          balances.values().stream().mapToLong(balance -> balance.addedBytes).toArray());
    }
  }

  private Balance balance(String account) {
    return balances.computeIfAbsent(account, name -> new Balance());
  }
}
