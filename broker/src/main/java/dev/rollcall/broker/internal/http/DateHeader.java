package dev.rollcall.broker.internal.http;

import io.netty.handler.codec.DateFormatter;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Date;
import java.util.function.Supplier;

/** The {@code Date} line of a reply, formatted once a second. Thread-safe. */
final class DateHeader implements Supplier<String> {
  private record Line(long second, String text) {}

  private final InstantSource clock;
  private volatile Line latest = new Line(-1, "");

  DateHeader(InstantSource clock) {
    this.clock = clock;
  }

  @Override
  public String get() {
    long second = clock.millis() / 1000;
    Line line = latest;
    if (line.second != second) {
      String date = DateFormatter.format(Date.from(Instant.ofEpochSecond(second)));
      line = new Line(second, "Date: " + date + "\r\n");
      latest = line;
    }
    return line.text;
  }
}
