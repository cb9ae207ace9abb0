package dev.rollcall.broker.internal.mailbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.broker.internal.mailbox.sqlite.SqliteMailStore;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.broker.testing.TestClock;
import dev.rollcall.protocol.Address;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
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

  private static RecvRequest pollOf(Address address) {
    return new RecvRequest(address, null, 64, 1000);
  }
}
