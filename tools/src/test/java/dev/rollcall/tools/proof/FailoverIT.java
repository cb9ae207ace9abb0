package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kills either of two brokers behind nginx, and crashes their database, under load. */
@Tag("soak")
class FailoverIT {
  private static final int ROUNDS = Integer.getInteger("rollcall.rounds", 10);
  private static final Set<ErrorCode> OUTAGES =
      Set.of(ErrorCode.RELAY_UNREACHABLE, ErrorCode.STORAGE_FAILED);

  @RegisterExtension final TestPostgres database = new TestPostgres();
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Workload load = new Workload();
  private ProxiedBrokers brokers;

  @BeforeEach
  void startBrokers() throws IOException {
    brokers = new ProxiedBrokers(sandbox, database);
  }

  @AfterEach
  void theLogsHoldNoSecretAndNoStackTrace() {
    assertThat(brokers.logs())
        .doesNotContain(TestPostgres.PASSWORD, brokers.invite.token(), "\tat ");
  }

  @Test
  void nothingAcceptedIsLostAndOrderHolds() {
    List<BareMail> bare =
        Stream.generate(() -> new BareMail(brokers.invite, OUTAGES)).limit(3).toList();
    bare.forEach(mail -> Stream.<Runnable>of(mail::send, mail::receive).forEach(load::repeat));
    sandbox.user("alice").pairWith(sandbox.user("bob"));
    Queue<String> sent = new ConcurrentLinkedQueue<>();
    Queue<String> read = new ConcurrentLinkedQueue<>();

    try (Rollcall bob = session("bob").onMessage(mail -> read.add(mail.id())).start();
        Rollcall alice = session("alice").start()) {
      load.repeat(() -> sent.add(alice.send("bob#api", "load").id()));
      breakThings(bare.get(0)::acceptedCount, read::size);
      load.finish();

      await().atMost(Duration.ofMinutes(5)).until(() -> alice.undelivered().isEmpty());
      await().atMost(Running.PATIENCE).until(() -> read.size() >= sent.size());
      assertThat(List.copyOf(read)).isEqualTo(List.copyOf(sent));
      assertThat(bob.discover().identities()).hasSize(2);
    }
    bare.forEach(BareMail::assertNothingLost);
    System.out.printf(
        "%d rounds: %d sealed messages, %d bare ones%n",
        ROUNDS, sent.size(), bare.stream().mapToLong(BareMail::acceptedCount).sum());
  }

  /** Every counter must move after each blow, so the broker that is left serves alone. */
  private void breakThings(LongSupplier... counters) {
    Runnable awaitProgress = () -> Stream.of(counters).forEach(load::awaitProgress);
    for (int round = 0; round < ROUNDS; round++) {
      awaitProgress.run();
      brokers.kill(round % 2);
      awaitProgress.run();
      brokers.start(round % 2);
      awaitProgress.run();
      database.crashAndRestart();
    }
    awaitProgress.run();
  }

  private Rollcall.Builder session(String user) {
    return Rollcall.builder()
        .home(Home.at(sandbox.user(user).home()))
        .relay(brokers.invite)
        .session("api");
  }
}
