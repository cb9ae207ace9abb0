package dev.rollcall.tools.proof;

import static org.awaitility.Awaitility.await;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.testing.Running;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;

/** The failures that a client of several brokers must expect. */
final class Outages {
  static final Set<ErrorCode> CODES = Set.of(ErrorCode.RELAY_UNREACHABLE, ErrorCode.STORAGE_FAILED);

  private Outages() {}

  /** Repeats a call until it has an answer, be that a refusal. */
  static <T> T through(Callable<T> call) {
    return await()
        .atMost(Running.PATIENCE)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .ignoreExceptionsMatching(
            e -> e instanceof RollcallException known && CODES.contains(known.code()))
        .until(call, answer -> true);
  }
}
