package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.broker.testing.TestClock;
import dev.rollcall.protocol.Address;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mail that is archived in runs, and then read, evicted and expired a part at a time. */
class BacklogTest {
  private static final List<String> SENDERS = List.of("a".repeat(64), "c".repeat(64));
  private static final List<Address> MAILBOXES =
      IntStream.range(0, 3).mapToObj(i -> Address.parse("b".repeat(64) + "#m" + i)).toList();

  private record Queued(int number, String sender, SendItem item) {
    long weight() {
      return MailLimits.weigh(item.payload().length());
    }
  }

  @AutoClose("shutdownNow")
  private final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();

  @AutoClose private final SqliteDatabase database = SqliteDatabase.inMemory();

  private final TestClock clock = new TestClock();
  private final List<Queued> model = new ArrayList<>();
  private MailLimits limits = new MailLimits(150, 1 << 30, 1 << 30);
  private long journalHeapBytes = 1;
  private MailStore store;
  private int lastNumber;

  @ParameterizedTest
  @CsvSource({"1, 1", "2, 20000", "3, 100000", "4, 100000", "5, 10000000"})
  void agreesWithAPlainList(long seed, long journalHeapBytes) {
    Random random = new Random(seed);
    this.journalHeapBytes = journalHeapBytes;
    open();
    for (int step = 0; step < 600; step++) {
      model.removeIf(mail -> mail.item.expires() < clock.millis());
      Address mailbox = MAILBOXES.get(random.nextInt(MAILBOXES.size()));
      String sender = SENDERS.get(random.nextInt(5) / 4);
      int action = random.nextInt(100);
      if (action < 40) {
        sendSome(random, sender, mailbox);
      } else if (action < 80) {
        readSome(mailbox, 1 + random.nextInt(random.nextBoolean() ? 8 : 60));
      } else if (action < 86) {
        clock.advance(random.nextInt(20));
      } else if (action < 90) {
        store.sweep().join();
        checkUsage();
      } else if (action < 91) {
        store.evictAllFrom(sender).join();
        model.removeIf(mail -> mail.sender.equals(sender));
      } else if (action < 92) {
        archiveAndClose();
        SingleRows.fill(database);
        assertThat(rowsIn("mail")).isEqualTo(model.size());
        open();
      } else {
        store.close();
        open();
      }
    }
    MAILBOXES.forEach(mailbox -> readSome(mailbox, 256));
    archiveAndClose();
    assertThat(Stream.of("mail", "mail_journal", "mail_archive", "mail_box", "mail_usage"))
        .allMatch(table -> rowsIn(table) == 0);
  }

  @Test
  void aSendToAReaderWhoIsFarBehindIsOneRow() {
    journalHeapBytes = 10 << 20;
    open();
    for (int i = 0; i < 3; i++) {
      send(MAILBOXES.get(0), 32);
    }
    archiveAndClose();
    open();
    long before = rowsIn("mail_archive");

    send(MAILBOXES.get(0), 32);

    assertThat(rowsIn("mail_archive")).isEqualTo(before + 1);
    assertThat(rowsIn("mail_journal")).isZero();
  }

  @Test
  void oldMailGivesWayOneMessageAtATimeAndReadMailIsNotEvictedAgain() {
    long room = 8L * MailLimits.weigh(10);
    limits = new MailLimits(150, room, room);
    journalHeapBytes = 10 << 20;
    open();
    for (int i = 0; i < 8; i++) {
      send(MAILBOXES.get(i % 2), 1);
    }
    archiveAndClose();
    open();
    store.acknowledge(MAILBOXES.get(0), read(MAILBOXES.get(0), 1).cursor()).join();
    clock.advance(OldMail.AGE_MS + 1);

    assertThat(send(MAILBOXES.get(2), 4)).isEqualTo(3);

    assertThat(numbers(read(MAILBOXES.get(0), 9))).containsExactly(5, 7);
    assertThat(numbers(read(MAILBOXES.get(1), 9))).containsExactly(6, 8);
  }

  private void sendSome(Random random, String sender, Address to) {
    List<SendItem> items = new ArrayList<>();
    int evicted = 0;
    for (int left = random.nextBoolean() ? 1 : 1 + random.nextInt(40); left > 0; left--) {
      String id = random.nextInt(4) == 0 ? null : "id" + random.nextInt(400);
      long expires = random.nextInt(5) > 0 ? SendItem.NEVER : clock.millis() + random.nextInt(60);
      SendItem item = item(to, random.nextInt(80) == 0 ? 40_000 : random.nextInt(900), id, expires);
      items.add(item);
      if (id == null
          || in(to).noneMatch(mail -> mail.sender.equals(sender) && id.equals(mail.item.id()))) {
        model.add(new Queued(lastNumber, sender, item));
      }
      if (in(to).count() > limits.queueCap()) {
        model.remove(in(to).findFirst().orElseThrow());
        evicted++;
      }
    }
    assertThat(store.append(sender, items).join()).isEqualTo(evicted);
  }

  private void readSome(Address mailbox, int max) {
    model.removeIf(mail -> mail.item.expires() < clock.millis());
    List<Queued> oldest = in(mailbox).limit(max).toList();
    Page page = read(mailbox, max);
    assertThat(numbers(page)).isEqualTo(oldest.stream().map(Queued::number).toList());
    store.acknowledge(mailbox, page.cursor()).join();
    model.removeAll(oldest);
  }

  private void checkUsage() {
    MailStore.Usage usage = store.usage().join();
    assertThat(usage.messages()).isEqualTo(model.size());
    assertThat(usage.bytes()).isEqualTo(model.stream().mapToLong(Queued::weight).sum());
    assertThat(store.bytesBySender().join())
        .isEqualTo(model.stream().collect(groupingBy(Queued::sender, summingLong(Queued::weight))));
  }

  private int send(Address to, int count) {
    List<SendItem> items =
        Stream.generate(() -> item(to, 0, null, SendItem.NEVER)).limit(count).toList();
    return store.append(SENDERS.get(0), items).join();
  }

  private SendItem item(Address to, int padding, String id, long expires) {
    String json = "%10d".formatted(++lastNumber) + " ".repeat(padding);
    return new SendItem(to, Payload.of(json.getBytes(UTF_8)), id, expires);
  }

  private Page read(Address mailbox, int max) {
    return store.read(mailbox, null, max).join();
  }

  private static List<Integer> numbers(Page page) {
    return page.messages().stream()
        .map(message -> Integer.valueOf(new String(message.payload().copy(), UTF_8).strip()))
        .toList();
  }

  private Stream<Queued> in(Address mailbox) {
    return model.stream().filter(mail -> mail.item.to().equals(mailbox));
  }

  private void open() {
    store = new SqliteMailStore(database, limits, journalHeapBytes, clock, timers);
  }

  /** One sweep saves the acknowledgements, the next notes their row, and the last retires it. */
  private void archiveAndClose() {
    IntStream.range(0, 3).forEach(sweep -> store.sweep().join());
    store.close();
  }

  private long rowsIn(String table) {
    return database.read(sql -> sql.number("SELECT count(*) FROM " + table)).join();
  }
}
