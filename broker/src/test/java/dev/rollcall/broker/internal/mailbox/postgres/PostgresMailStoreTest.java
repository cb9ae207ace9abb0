package dev.rollcall.broker.internal.mailbox.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.MailStoreContract;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.PostgresUrl;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PostgresMailStoreTest extends MailStoreContract {
  @RegisterExtension final TestPostgres server = new TestPostgres();

  private final List<PostgresDatabase> opened = new ArrayList<>();
  private final List<MailStore> stores = new ArrayList<>();

  @Override
  protected MailStore open(MailLimits limits) {
    PostgresDatabase postgres =
        PostgresDatabase.open(
            PostgresUrl.parse(server.url(), Map.of("PGPASSWORD", TestPostgres.PASSWORD)));
    opened.add(postgres);
    stores.add(new PostgresMailStore(postgres, limits, clock));
    return stores.get(stores.size() - 1);
  }

  @Override
  protected void close() {
    stores.forEach(MailStore::close);
    stores.clear();
    opened.forEach(PostgresDatabase::close);
    opened.clear();
  }

  @Override
  protected boolean isDurable() {
    return true;
  }

  @Test
  void aCursorSparesMailThatCameAfterARestoreUnderARunningBroker() {
    store = open(ROOMY);
    send(ALICE, item(BOB, 1));
    Runnable restore = server.dump();
    send(ALICE, item(BOB, 2), item(BOB, 3));
    String cursor = store.read(BOB, null, 64).join().cursor();

    restore.run();
    send(ALICE, item(BOB, 4), item(BOB, 5));

    assertThat(numbers(store.read(BOB, cursor, 64).join())).containsExactly(1, 4, 5);
    store.acknowledge(BOB, cursor).join();
    assertThat(queued(BOB)).containsExactly(1, 4, 5);
  }

  @Test
  void aCursorStillCoversItsReplyWhenTheLastMessageHasExpired() {
    store = open(ROOMY);
    send(ALICE, item(BOB, 1), item(BOB, 2, null, clock.millis() + 10));
    String cursor = store.read(BOB, null, 64).join().cursor();
    clock.advance(11);
    store.sweep().join();
    send(ALICE, item(BOB, 3));

    store.acknowledge(BOB, cursor).join();

    assertThat(queued(BOB)).containsExactly(3);
  }

  @Test
  void aReaderThatFollowsSeveralWritersLosesNothing() {
    int each = 300;
    IntStream.range(0, 3).forEach(broker -> open(ROOMY));
    for (int writer = 0; writer < stores.size(); writer++) {
      MailStore through = stores.get(writer);
      CompletableFuture<Integer> chain = CompletableFuture.completedFuture(0);
      for (int i = 0; i < each; i++) {
        List<SendItem> items = List.of(item(BOB, writer * each + i));
        chain = chain.thenCompose(evicted -> through.append(ALICE, items));
      }
    }

    List<Integer> received = new ArrayList<>();
    AtomicReference<String> cursor = new AtomicReference<>();
    await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              Page page =
                  stores.get(received.size() % stores.size()).read(BOB, cursor.get(), 64).join();
              cursor.set(page.cursor());
              received.addAll(numbers(page));
              return received.size() >= each * stores.size();
            });

    assertThat(received).doesNotHaveDuplicates();
    received.stream()
        .collect(Collectors.groupingBy(number -> number / each))
        .values()
        .forEach(ofOneWriter -> assertThat(ofOneWriter).isSorted().hasSize(each));
  }

  @Test
  void readsThatShareATripEachGetAWholePage() {
    store = open(ROOMY);
    Payload large = Payload.of(("7" + " ".repeat(900_000)).getBytes(UTF_8));
    store
        .append(ALICE, Collections.nCopies(5, new SendItem(BOB, large, null, SendItem.NEVER)))
        .join();
    send(ALICE, item(BOBS_OTHER, 1));

    List<CompletableFuture<Page>> pages =
        IntStream.range(0, 12)
            .mapToObj(i -> store.read(i % 2 == 0 ? BOB : BOBS_OTHER, null, 1 + i / 2))
            .toList();

    assertThat(pages.stream().map(page -> page.join().messages().size()))
        .containsExactly(1, 1, 2, 1, 3, 1, 4, 1, 4, 1, 4, 1);
  }

  @Test
  void brokersShareTheCaps() {
    MailLimits limits = new MailLimits(5, 20L * MailLimits.weigh(2), Long.MAX_VALUE);
    store = open(limits);
    open(limits);

    int evicted =
        IntStream.range(10, 26)
            .mapToObj(number -> stores.get(number % 2).append(ALICE, List.of(item(BOB, number))))
            .toList()
            .stream()
            .mapToInt(CompletableFuture::join)
            .sum();

    assertThat(evicted).isEqualTo(11);
    assertThat(queued(BOB)).hasSize(5);
    assertThat(store.usage().join().bytes()).isEqualTo(5L * MailLimits.weigh(2));
  }
}
