package dev.rollcall.broker.internal.mailbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.broker.testing.TestClock;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every {@link MailStore} must do. Each kind of store extends this. */
public abstract class MailStoreContract {
  protected static final MailLimits ROOMY = new MailLimits(1024, 1L << 30, 1L << 30);
  protected static final Address BOB = Address.parse("b".repeat(64) + "#Aa");
  protected static final Address BOBS_OTHER = Address.parse("b".repeat(64) + "#BB");
  protected static final String ALICE = "a".repeat(64);
  protected static final String CAROL = "c".repeat(64);

  private static final int ONE = MailLimits.weigh(1);

  protected final TestClock clock = new TestClock();
  protected MailStore store;

  /** Opens this test's store on {@link #clock}, with whatever mail it had when last closed. */
  protected abstract MailStore open(MailLimits limits);

  /** Closes the store and its database, as a broker does when it stops. */
  protected abstract void close();

  /** Whether mail outlives {@link #close}. */
  protected abstract boolean isDurable();

  @AfterEach
  void closeStore() {
    close();
  }

  @Test
  void aCursorRemovesItsReplyAndNothingLater() {
    store = open(ROOMY);
    send(ALICE, item(BOB, 1), item(BOB, 2), item(BOBS_OTHER, 3));
    Page page = store.read(BOB, null, 64).join();
    send(ALICE, item(BOB, 4));

    store.acknowledge(BOB, page.cursor()).join();
    store.acknowledge(BOB, page.cursor()).join();

    assertThat(numbers(page)).containsExactly(1, 2);
    assertThat(queued(BOB)).containsExactly(4);
    assertThat(queued(BOBS_OTHER)).containsExactly(3);
  }

  @Test
  void foreignAndEmptyCursorsRemoveNothing() {
    store = open(ROOMY);
    String ofEmptyReply = store.read(BOB, null, 64).join().cursor();
    send(ALICE, item(BOB, 1), item(BOBS_OTHER, 2));
    String ofOtherMailbox = store.read(BOBS_OTHER, null, 64).join().cursor();

    for (String cursor : List.of(ofEmptyReply, ofOtherMailbox, "", "999", "f".repeat(32))) {
      assertThat(numbers(store.read(BOB, cursor, 64).join())).containsExactly(1);
    }
  }

  @Test
  void aFullMailboxEvictsItsOldest() {
    store = open(new MailLimits(2, 1 << 20, 1 << 20));
    assertThat(send(ALICE, item(BOB, 1), item(BOB, 2), item(BOBS_OTHER, 9))).isZero();
    assertThat(send(ALICE, item(BOB, 3), item(BOB, 4), item(BOB, 5))).isEqualTo(3);

    assertThat(queued(BOB)).containsExactly(4, 5);
    assertThat(store.usage().join()).isEqualTo(new MailStore.Usage(3, 3 * ONE, 3));
  }

  @Test
  void aRepeatIsDroppedOnlyWhileTheFirstIsQueued() {
    store = open(ROOMY);
    send(ALICE, item(BOB, 1, "x", SendItem.NEVER), item(BOB, 2, "x", SendItem.NEVER));
    send(ALICE, item(BOB, 3, "x", SendItem.NEVER), item(BOBS_OTHER, 4, "x", SendItem.NEVER));
    send(CAROL, item(BOB, 5, "x", SendItem.NEVER));
    assertThat(queued(BOB)).containsExactly(1, 5);
    assertThat(queued(BOBS_OTHER)).containsExactly(4);

    store.acknowledge(BOB, store.read(BOB, null, 1).join().cursor()).join();
    send(ALICE, item(BOB, 6, "x", SendItem.NEVER));
    assertThat(queued(BOB)).containsExactly(5, 6);
  }

  @Test
  void expiredMailIsNotServedRepeatedOrCounted() {
    store = open(new MailLimits(2, 1 << 20, 1 << 20));
    send(ALICE, item(BOB, 1), item(BOB, 2, "x", clock.millis() + 10));
    clock.advance(10);
    assertThat(queued(BOB)).containsExactly(1, 2);

    clock.advance(1);
    assertThat(queued(BOB)).containsExactly(1);
    assertThat(send(ALICE, item(BOB, 3, "x", SendItem.NEVER))).isZero();
    assertThat(queued(BOB)).containsExactly(1, 3);
  }

  @Test
  void aSweepRemovesAllExpiredMailAndNoOther() {
    store = open(new MailLimits(5000, 1 << 30, 1 << 30));
    SendItem brief = item(BOB, 1, null, clock.millis() + 10);
    store.append(ALICE, Collections.nCopies(2500, brief)).join();
    send(ALICE, item(BOB, 2));
    clock.advance(11);

    store.sweep().join();

    assertThat(store.usage().join()).isEqualTo(new MailStore.Usage(1, ONE, 0));
    assertThat(queued(BOB)).containsExactly(2);
  }

  @Test
  void capsRefuseWholeBatchesUntilThereIsRoom() {
    store = open(new MailLimits(1024, 3 * ONE, 2 * ONE));
    send(ALICE, item(BOB, 1, "x", SendItem.NEVER));
    assertRefused(ErrorCode.RATE_LIMITED, ALICE, item(BOB, 8), item(BOB, 9));
    send(CAROL, item(BOB, 2, null, clock.millis() + 10), item(BOB, 3));
    assertRefused(ErrorCode.STORAGE_FULL, ALICE, item(BOB, 9));
    send(ALICE, item(BOB, 1, "x", SendItem.NEVER));

    clock.advance(11);
    send(ALICE, item(BOB, 4));
    store.acknowledge(BOB, store.read(BOB, null, 1).join().cursor()).join();
    send(ALICE, item(BOB, 5));

    assertThat(queued(BOB)).containsExactly(3, 4, 5);
  }

  @Test
  void aReaderIsToldOfEvictionsUntilItAcknowledgesThem() {
    MailLimits limits = new MailLimits(1, 1 << 20, 1 << 20);
    store = open(limits);
    send(ALICE, item(BOB, 1), item(BOB, 2), item(BOB, 3));
    Page first = store.read(BOB, null, 64).join();
    send(ALICE, item(BOB, 4));
    if (isDurable()) {
      close();
      store = open(limits);
    }

    assertThat(first.evicted()).isEqualTo(2);
    assertThat(store.read(BOBS_OTHER, first.cursor(), 64).join().evicted()).isZero();
    assertThat(evicted(BOB)).isEqualTo(3);
    Page second = store.read(BOB, first.cursor(), 64).join();
    assertThat(second.evicted()).isEqualTo(1);
    store.acknowledge(BOB, second.cursor()).join();
    assertThat(evicted(BOB)).isZero();
    assertThat(queued(BOB)).isEmpty();

    send(ALICE, item(BOB, 5), item(BOB, 6), item(BOB, 7), item(BOB, 8));
    assertThat(store.read(BOB, second.cursor(), 64).join().evicted()).isEqualTo(3);
  }

  @Test
  void mailOverThirtyDaysOldGivesWayInAFullStore() {
    store = open(new MailLimits(1024, 3 * ONE, 3 * ONE));
    send(ALICE, item(BOBS_OTHER, 1), item(BOB, 2));
    clock.advance(1);
    send(ALICE, item(BOB, 3));
    clock.advance(OldMail.AGE_MS - 1);
    assertRefused(ErrorCode.STORAGE_FULL, CAROL, item(BOB, 9));

    clock.advance(1);
    assertRefused(ErrorCode.STORAGE_FULL, CAROL, item(BOB, 9), item(BOB, 9), item(BOB, 9));
    assertThat(send(CAROL, item(BOB, 4))).isEqualTo(1);

    assertThat(queued(BOB)).containsExactly(2, 3, 4);
    assertThat(store.usage().join()).isEqualTo(new MailStore.Usage(3, 3 * ONE, 1));
    Page empty = store.read(BOBS_OTHER, null, 64).join();
    assertThat(empty.messages()).isEmpty();
    assertThat(empty.evicted()).isEqualTo(1);
    assertThat(store.read(BOBS_OTHER, empty.cursor(), 64).join().evicted()).isZero();
    assertThat(evicted(BOBS_OTHER)).isZero();
  }

  @Test
  void aFullShareEvictsOnlyItsSendersOwnOldMail() {
    MailLimits limits = new MailLimits(1024, 9 * ONE, 2 * ONE);
    store = open(limits);
    send(CAROL, item(BOB, 1));
    send(ALICE, item(BOB, 2), item(BOB, 3));
    String throughTwo = store.read(BOB, null, 2).join().cursor();
    clock.advance(OldMail.AGE_MS + 1);

    assertThat(send(ALICE, item(BOB, 4))).isEqualTo(1);
    if (isDurable()) {
      close();
      store = open(limits);
    }

    assertThat(queued(BOB)).containsExactly(1, 3, 4);
    Page rest = store.read(BOB, throughTwo, 64).join();
    assertThat(numbers(rest)).containsExactly(3, 4);
    assertThat(rest.evicted()).isEqualTo(1);
  }

  @Test
  void everyMessageIsQueuedOrCountedWhenBothKindsOfEvictionShareACommit() {
    store = open(new MailLimits(3, 4 * ONE, 4 * ONE));
    send(ALICE, item(BOB, 1), item(BOB, 2), item(BOB, 3));
    clock.advance(OldMail.AGE_MS + 1);

    int evicted =
        Stream.of(item(BOB, 4), item(BOBS_OTHER, 5), item(BOBS_OTHER, 6), item(BOB, 7))
            .map(item -> store.append(CAROL, List.of(item)))
            .toList()
            .stream()
            .mapToInt(CompletableFuture::join)
            .sum();

    assertThat(queued(BOB)).containsExactly(4, 7);
    assertThat(evicted(BOB)).isEqualTo(evicted).isEqualTo(3);
  }

  @Test
  void arrivalsAreToldOnceTheMailCanBeRead() {
    store = open(ROOMY);
    CompletableFuture<Page> seen = new CompletableFuture<>();
    store.onArrival(address -> store.read(address, null, 64).thenAccept(seen::complete));

    send(ALICE, item(BOB, 1));

    assertThat(numbers(seen.orTimeout(60, SECONDS).join())).containsExactly(1);
  }

  @Test
  void waitingSendsKeepTheirOrder() {
    store = open(ROOMY);
    IntStream.range(0, 200)
        .mapToObj(number -> store.append(ALICE, List.of(item(BOB, number))))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(queued(BOB)).isSorted().hasSize(200);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void agreesWithAPlainList(long seed) {
    record Queued(int number, String sender, SendItem item) {}
    record Receipt(Address mailbox, String cursor, int through) {}
    Random random = new Random(seed);
    MailLimits limits = new MailLimits(6, 1 << 30, 1 << 30);
    Map<Address, List<Queued>> model =
        Map.of(BOB, new ArrayList<>(), BOBS_OTHER, new ArrayList<>());
    List<Receipt> receipts = new ArrayList<>();
    store = open(limits);

    for (int step = 1; step <= 500; step++) {
      Address mailbox = random.nextBoolean() ? BOB : BOBS_OTHER;
      List<Queued> expected = model.get(mailbox);
      expected.removeIf(queued -> queued.item.expires() < clock.millis());
      int action = random.nextInt(40);
      if (action < 22) {
        String sender = random.nextBoolean() ? ALICE : CAROL;
        String id = random.nextBoolean() ? null : "id" + random.nextInt(4);
        long expires = random.nextBoolean() ? SendItem.NEVER : clock.millis() + random.nextInt(30);
        SendItem item = item(mailbox, step, id, expires);
        if (id == null
            || expected.stream()
                .noneMatch(q -> q.sender.equals(sender) && id.equals(q.item.id()))) {
          expected.add(new Queued(step, sender, item));
        }
        int evicted = Math.max(0, expected.size() - limits.queueCap());
        expected.subList(0, evicted).clear();
        assertThat(send(sender, item)).as("step %d", step).isEqualTo(evicted);
      } else if (action < 30) {
        int max = 1 + random.nextInt(7);
        Page page = store.read(mailbox, null, max).join();
        List<Integer> oldest = expected.stream().limit(max).map(Queued::number).toList();
        assertThat(numbers(page)).as("step %d", step).isEqualTo(oldest);
        receipts.add(new Receipt(mailbox, page.cursor(), oldest.stream().reduce(0, Math::max)));
      } else if (action < 35 && !receipts.isEmpty()) {
        Receipt old =
            receipts.get(receipts.size() - 1 - random.nextInt(Math.min(5, receipts.size())));
        store.acknowledge(old.mailbox, old.cursor).join();
        model.get(old.mailbox).removeIf(queued -> queued.number <= old.through);
      } else if (action < 37) {
        clock.advance(random.nextInt(20));
      } else if (action < 39) {
        store.sweep().join();
      } else if (isDurable()) {
        close();
        store = open(limits);
      }
    }
  }

  protected static SendItem item(Address to, int number) {
    return item(to, number, null, SendItem.NEVER);
  }

  protected static SendItem item(Address to, int number, String id, long expires) {
    return new SendItem(to, Payload.of(Integer.toString(number).getBytes(UTF_8)), id, expires);
  }

  protected static List<Integer> numbers(Page page) {
    return page.messages().stream()
        .map(message -> Integer.valueOf(new String(message.payload().copy(), UTF_8).strip()))
        .toList();
  }

  protected int send(String sender, SendItem... items) {
    return store.append(sender, List.of(items)).join();
  }

  protected List<Integer> queued(Address mailbox) {
    return numbers(store.read(mailbox, null, 256).join());
  }

  private long evicted(Address mailbox) {
    return store.read(mailbox, null, 1).join().evicted();
  }

  protected void assertRefused(ErrorCode code, String sender, SendItem... items) {
    assertThatThrownBy(() -> send(sender, items))
        .cause()
        .isInstanceOfSatisfying(RollcallException.class, e -> assertThat(e.code()).isEqualTo(code));
  }
}
