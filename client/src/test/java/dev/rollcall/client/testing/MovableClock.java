package dev.rollcall.client.testing;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/** The real time, plus however far a test has moved it. */
public final class MovableClock implements InstantSource {
  private final AtomicLong offsetMs = new AtomicLong();

  public void advance(Duration by) {
    offsetMs.addAndGet(by.toMillis());
  }

  @Override
  public Instant instant() {
    return Instant.now().plusMillis(offsetMs.get());
  }
}
