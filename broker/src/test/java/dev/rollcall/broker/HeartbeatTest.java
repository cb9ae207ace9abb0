package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.protocol.ErrorCode;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HeartbeatTest {
  @RegisterExtension final TestBroker broker = new TestBroker();

  @Test
  void isAnsweredWhileTheDatabaseIsStuck() {
    AtomicBoolean stuck = new AtomicBoolean();
    Semaphore arrived = new Semaphore(0);
    Semaphore freed = new Semaphore(0);
    // The database's thread reads the clock, so that is where a test can hold it.
    broker.settings.clock(
        () -> {
          if (Thread.currentThread().getName().equals("rollcall-database")
              && stuck.getAndSet(false)) {
            arrived.release();
            freed.acquireUninterruptibly();
          }
          return broker.clock.instant();
        });
    Shop shop = new Shop(broker).create("");
    Shop.Agent agent = shop.join(shop.alice, "agent");
    stuck.set(true);
    shop.as(shop.alice).start("/api/projects/shop/remove", "{'name':'nobody'}");
    arrived.acquireUninterruptibly();
    try {
      broker.clock.advance(60_000);
      agent.heartbeat().expect(204);
      agent.presence("active").expect(204);
    } finally {
      freed.release();
    }
    shop.as(shop.alice).read().expect(ErrorCode.UNKNOWN_MEMBER);
    assertThat(shop.get("/agents/agent").get("age_ms").asLong()).isZero();
  }
}
