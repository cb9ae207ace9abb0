package dev.rollcall.broker.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.sqlite.SqliteMailStore;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HealthTest {
  @AutoClose final SqliteDatabase database = SqliteDatabase.inMemory();

  @AutoClose("shutdownNow")
  final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();

  @Test
  void aDatabaseThatHangsIsReportedAndAskedOnce() {
    MailLimits limits = new MailLimits(1, 1024, 1024);
    Health health =
        new Health(new SqliteMailStore(database, limits, 1024, InstantSource.system(), timers));
    CompletableFuture<Void> recovered = new CompletableFuture<>();
    database.execute(recovered::join);
    try {
      CompletableFuture<?> first = health.usage();
      assertThat(health.usage()).isSameAs(first);
      assertThatThrownBy(first::join).cause().hasMessageContaining("has not answered");
    } finally {
      recovered.complete(null);
    }

    assertThat(health.usage().join().messages()).isZero();
  }
}
