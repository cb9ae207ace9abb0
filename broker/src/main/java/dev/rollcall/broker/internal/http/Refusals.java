package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the problem documents that were sent, by code. Thread-safe. */
public final class Refusals {
  private final Map<ErrorCode, AtomicLong> counts = new EnumMap<>(ErrorCode.class);

  Refusals() {
    for (ErrorCode code : ErrorCode.values()) {
      counts.put(code, new AtomicLong());
    }
  }

  public long count(ErrorCode code) {
    return counter(code).get();
  }

  Reply reply(RollcallException refusal) {
    counter(refusal.code()).incrementAndGet();
    return Reply.problem(refusal);
  }

  private AtomicLong counter(ErrorCode code) {
    return Objects.requireNonNull(counts.get(code));
  }
}
