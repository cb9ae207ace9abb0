package dev.rollcall.broker.internal.mailbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.broker.internal.mailbox.sqlite.SqliteMailStore;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.broker.testing.TestClock;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LongPollsTest {
  private static final Address BOB = Address.parse("b".repeat(64) + "#api");
  private static final Address CAROL = Address.parse("c".repeat(64) + "#api");

  @AutoClose final SqliteDatabase database = SqliteDatabase.inMemory();

  @AutoClose("shutdownNow")
  final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();

  @Test
  void oneKeyCannotTakeEveryPlace() {
    MailStore store =
        new SqliteMailStore(database, MailStoreContract.ROOMY, 1 << 20, new TestClock(), timers);
    LongPolls polls = new LongPolls(store, 2);
    LongPolls.Poll first = polls.start(pollOf(BOB));
    polls.start(pollOf(BOB));

    assertThatThrownBy(() -> polls.start(pollOf(BOB))).hasMessageContaining("may have 2 polls");
    polls.start(pollOf(CAROL));

    first.giveUp();
    assertThat(first.answer().toCompletableFuture().join().messages()).isEmpty();
    polls.start(pollOf(BOB));
    assertThat(polls.count()).isEqualTo(3);
  }

  @Test
  void arrivalsDuringALookShareTheNextOne() {
    SlowStore store = new SlowStore();
    LongPolls.Poll poll = new LongPolls(store, 1).start(pollOf(BOB));
    Page empty = new Page.Builder(1, 0).build(seq -> "");

    IntStream.range(0, 100).forEach(i -> store.listener.accept(BOB));
    assertThat(store.reads).hasSize(1);
    store.reads.get(0).complete(empty);
    store.reads.get(1).complete(empty);
    assertThat(store.reads).hasSize(2);

    poll.giveUp();
    store.reads.get(2).complete(empty);
    assertThat(poll.answer()).isCompletedWithValue(empty);
  }

  /** Its reads end when the test says so. */
  private static final class SlowStore implements MailStore {
    final List<CompletableFuture<Page>> reads = new ArrayList<>();
    Consumer<Address> listener;

    @Override
    public CompletableFuture<Page> read(Address mailbox, String ack, int max) {
      reads.add(new CompletableFuture<>());
      return reads.get(reads.size() - 1);
    }

    @Override
    public void onArrival(Consumer<Address> listener) {
      this.listener = listener;
    }

    @Override
    public CompletableFuture<Integer> append(String sender, List<SendItem> items) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> acknowledge(Address mailbox, String cursor) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> sweep() {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Map<String, Long>> bytesBySender() {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> evictAllFrom(String sender) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Usage> usage() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
  }

  private static RecvRequest pollOf(Address address) {
    return new RecvRequest(address, null, 64, 1000);
  }
}
