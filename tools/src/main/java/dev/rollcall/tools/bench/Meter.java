package dev.rollcall.tools.bench;

import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** Runs a load, and measures how many messages arrive and how long each took. */
final class Meter {
  /** Latency is from just before sending to arrival, with the load's own queueing in it. */
  record Result(String name, long perSecond, long p50Us, long p99Us, long p999Us, long maxUs) {}

  private static final int STAMP_CHARS = 16;
  static final int SMALLEST_TEXT = STAMP_CHARS;

  private final Recorder latencies = new Recorder(3);
  private final String filler;

  Meter(int textBytes) {
    filler = Hex.random(textBytes).substring(0, textBytes - STAMP_CHARS);
  }

  /** A text that carries the time at which it was made. */
  String text() {
    return HexFormat.of().toHexDigits(System.nanoTime()) + filler;
  }

  void arrived(String text) {
    long sentAt = HexFormat.fromHexDigitsToLong(text, 0, STAMP_CHARS);
    latencies.recordValue(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - sentAt));
  }

  /**
   * Ends early if a step fails or {@code stop} completes.
   *
   * @param progress hears each second how it is going
   */
  Result run(
      String name,
      Load load,
      Duration warmUp,
      Duration length,
      CompletableFuture<?> stop,
      Consumer<String> progress) {
    CompletableFuture<Boolean> over = new CompletableFuture<>();
    stop.thenRun(
        () -> over.completeExceptionally(ErrorCode.CLOSED.because("Stopped before the end.")));
    List<CompletableFuture<Void>> threads = new ArrayList<>();
    for (Runnable step : load.steps()) {
      threads.add(
          CompletableFuture.runAsync(
              () -> repeat(step, over), task -> new Thread(task, "bench").start()));
    }
    try {
      watch(name + ", warming up", warmUp, over, progress);
      long start = System.nanoTime();
      Histogram all = watch(name, length, over, progress);
      return new Result(
          name,
          perSecond(all, start),
          all.getValueAtPercentile(50),
          all.getValueAtPercentile(99),
          all.getValueAtPercentile(99.9),
          all.getMaxValue());
    } finally {
      over.complete(true);
      threads.forEach(CompletableFuture::join);
    }
  }

  private Histogram watch(
      String label, Duration length, CompletableFuture<Boolean> over, Consumer<String> progress) {
    Histogram all = new Histogram(3);
    latencies.reset();
    for (long leftMs = length.toMillis(); leftMs > 0; leftMs -= 1000) {
      long start = System.nanoTime();
      SharedCall.outcomeOf(
          over.copy().completeOnTimeout(false, Math.min(leftMs, 1000), TimeUnit.MILLISECONDS));
      Histogram second = latencies.getIntervalHistogram();
      all.add(second);
      progress.accept(label + ": " + perSecond(second, start) + " a second");
    }
    return all;
  }

  private static void repeat(Runnable step, CompletableFuture<Boolean> over) {
    try {
      while (!over.isDone()) {
        step.run();
      }
    } catch (RuntimeException e) {
      over.completeExceptionally(e);
    }
  }

  private static long perSecond(Histogram counted, long sinceNanos) {
    return Math.round(counted.getTotalCount() * 1e9 / (System.nanoTime() - sinceNanos));
  }
}
