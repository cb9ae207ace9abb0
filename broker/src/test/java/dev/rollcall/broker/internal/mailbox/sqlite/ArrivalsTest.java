package dev.rollcall.broker.internal.mailbox.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.Address;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ArrivalsTest {
  private static final long MS = 1_000_000;

  private final Arrivals arrivals = new Arrivals(0);

  @Test
  void aFewSendsWakeAtOnceHoweverManyTheyReach() {
    arrivals.add(mailboxes(256), 0);
    sendToEach(2, 0);

    assertThat(arrivals.nanosLeft(0)).isZero();
    assertThat(arrivals.take(0)).isEqualTo(mailboxes(256));
  }

  @Test
  void aCrowdWaitsUntilEachMailboxHasASecondSend() {
    for (long now = 0; now < 3 * MS; now += MS) {
      sendToEach(10, now);
      assertThat(arrivals.nanosLeft(now)).isEqualTo(MS);

      sendToEach(10, now);
      assertThat(arrivals.nanosLeft(now)).isZero();
      assertThat(arrivals.take(now)).isEqualTo(mailboxes(10));
    }
  }

  @Test
  void noWaitPassesFiftyMilliseconds() {
    sendToEach(5000, 0);

    assertThat(arrivals.nanosLeft(49 * MS)).isEqualTo(MS);
    assertThat(arrivals.nanosLeft(51 * MS)).isZero();
  }

  @Test
  void aWaitThatGainedNothingIsNotRepeatedForAWhile() {
    sendToEach(10, 0);
    arrivals.take(MS);

    sendToEach(10, 20 * MS);
    assertThat(arrivals.nanosLeft(20 * MS)).isZero();
    arrivals.take(20 * MS);

    sendToEach(10, 21 * MS);
    assertThat(arrivals.nanosLeft(21 * MS)).isPositive();
  }

  private void sendToEach(int count, long now) {
    mailboxes(count).forEach(mailbox -> arrivals.add(List.of(mailbox), now));
  }

  private static List<Address> mailboxes(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> Address.parse("b".repeat(64) + "#" + i))
        .toList();
  }
}
