package dev.rollcall.broker.internal.mailbox.postgres;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.PostgresNotifications;
import dev.rollcall.broker.internal.storage.Sql;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Stores a batch of sends with one call of the procedure {@code mail_append}. */
final class Sends {
  static final String ARRIVAL = "mail";

  /** The driver copies a statement's payloads, outside the memory budget. */
  private static final double BYTES_PER_BATCH = 2 << 20;

  /** Each takes a lock, and the server has a few thousand for all its users. */
  private static final double MAILBOXES_PER_BATCH = 256;

  /**
   * What became of a send.
   *
   * @param senderShort if positive, it was left out, as its batch would pass the sender's share by
   *     that many bytes
   * @param storeShort the same, for the store's cap
   */
  record Outcome(int evicted, long senderShort, long storeShort) {
    static final Outcome NO_ROOM = new Outcome(0, 1, 1);

    boolean isStored() {
      return senderShort <= 0 && storeShort <= 0;
    }
  }

  static final class Send extends Batches.Request<Outcome> {
    final String sender;
    final List<SendItem> items;

    Send(String sender, List<SendItem> items) {
      this.sender = sender;
      this.items = items;
    }

    @Override
    double share() {
      long bytes = 0;
      int mailboxes = 1;
      for (int i = 0; i < items.size(); i++) {
        bytes += MailLimits.weigh(items.get(i).payload().length());
        mailboxes += i > 0 && !items.get(i).to().equals(items.get(i - 1).to()) ? 1 : 0;
      }
      return Math.max(bytes / BYTES_PER_BATCH, mailboxes / MAILBOXES_PER_BATCH);
    }
  }

  /** A message, the number of its send in the batch, and where its payload starts. */
  private record Item(int send, SendItem sent, int start) {}

  private final PostgresDatabase database;
  private final MailLimits limits;
  private final InstantSource clock;

  /** The number of the last call that this broker has heard of, its own or another's. */
  private final AtomicLong heard = new AtomicLong();

  Sends(PostgresDatabase database, MailLimits limits, InstantSource clock) {
    this.database = database;
    this.limits = limits;
    this.clock = clock;
    database.listen(
        "mail-call",
        number -> heard.accumulateAndGet(Long.parseLong(number), Math::max),
        () -> heard.set(0));
  }

  void store(Sql sql, List<Send> batch, long awaited) throws SQLException {
    long startedNanos = System.nanoTime();
    long now = clock.millis();
    List<Item> items = new ArrayList<>();
    int bytes = 0;
    for (int send = 0; send < batch.size(); send++) {
      for (SendItem item : batch.get(send).items) {
        if (item.expires() >= now) {
          items.add(new Item(send, item, bytes));
          bytes += item.payload().length();
        }
      }
    }
    if (items.isEmpty()) {
      batch.forEach(send -> send.answer = new Outcome(0, 0, 0));
      return;
    }
    byte[] payloads = new byte[bytes];
    for (Item item : items) {
      Payload payload = item.sent.payload();
      System.arraycopy(payload.bytes(), payload.offset(), payloads, item.start, payload.length());
    }
    String[] mailboxes = items.stream().map(it -> it.sent.to().toString()).toArray(String[]::new);
    sql.scan(
        "CALL mail_append(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        row -> answer(batch, row),
        awaited,
        heard.get(),
        now,
        limits.queueCap(),
        limits.bytes(),
        limits.bytesPerSender(),
        items.stream().mapToInt(Item::send).toArray(),
        items.stream().map(it -> batch.get(it.send).sender).toArray(String[]::new),
        mailboxes,
        items.stream().map(it -> it.sent.id()).toArray(String[]::new),
        items.stream().mapToLong(it -> it.sent.expires()).toArray(),
        items.stream().mapToLong(it -> MailLimits.weigh(it.sent.payload().length())).toArray(),
        items.stream().mapToInt(Item::start).toArray(),
        items.stream().mapToInt(it -> it.sent.payload().length()).toArray(),
        payloads,
        database.channel(),
        PostgresNotifications.pack(ARRIVAL, new HashSet<>(Arrays.asList(mailboxes))));
    database.commitTimes().add(System.nanoTime() - startedNanos);
  }

  private boolean answer(List<Send> batch, ResultSet row) throws SQLException {
    // Even if it is lower: a restore takes the numbers back.
    heard.set(row.getLong("this_call"));
    int[] evicted = new int[batch.size()];
    for (int send : sendsIn(row, "evicting")) {
      evicted[send]++;
    }
    for (int send = 0; send < batch.size(); send++) {
      batch.get(send).answer = new Outcome(evicted[send], 0, 0);
    }
    int[] leftOut = sendsIn(row, "left_out");
    Long[] keys = (Long[]) row.getArray("blocked_by").getArray();
    for (int i = 0; i < leftOut.length; i++) {
      Send send = batch.get(leftOut[i]);
      send.answer = null;
      send.blockedBy = keys[i] == 0 ? send.blockedBy : keys[i];
    }
    for (int send : sendsIn(row, "refused")) {
      batch.get(send).answer =
          new Outcome(0, row.getLong("sender_short"), row.getLong("store_short"));
    }
    return false;
  }

  private static int[] sendsIn(ResultSet row, String column) throws SQLException {
    Array sends = row.getArray(column);
    return sends == null
        ? new int[0]
        : Arrays.stream((Integer[]) sends.getArray()).mapToInt(send -> send).toArray();
  }
}
