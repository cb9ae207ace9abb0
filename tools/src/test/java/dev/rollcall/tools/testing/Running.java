package dev.rollcall.tools.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** A command that was started, in this JVM or as a process. */
public abstract class Running {
  /** Generous, for overloaded machines: nothing that works waits this long. */
  public static final Duration PATIENCE = Duration.ofSeconds(150);

  /** Stdout so far. */
  public abstract String out();

  public abstract String err();

  public abstract OutputStream stdin();

  /** The process, for a command that has one. */
  public abstract ProcessHandle process();

  /** Ends it without warning, as {@code kill -9} does. A command in this JVM is asked to stop. */
  public abstract void kill();

  abstract void askToStop();

  abstract CompletableFuture<Integer> exit();

  public boolean isAlive() {
    return !exit().isDone();
  }

  /** Waits for it to end by itself. */
  public Result finish() {
    try {
      int status = exit().get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
      return new Result(status, out(), err());
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      throw new AssertionError("The command did not end well: " + out() + err(), e);
    }
  }

  /** Sends SIGTERM, or its like, and waits for the end. */
  public Result stop() {
    askToStop();
    return finish();
  }

  public Running awaitOut(String text) {
    return awaitText(this::out, text);
  }

  public Running awaitErr(String text) {
    return awaitText(this::err, text);
  }

  private Running awaitText(Supplier<String> stream, String text) {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> !isAlive() || stream.get().contains(text));
    assertThat(stream.get()).as("stdout: %s%nstderr: %s", out(), err()).contains(text);
    return this;
  }
}
