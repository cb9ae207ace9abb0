package dev.rollcall.broker.internal.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import io.netty.channel.group.ChannelGroup;
import io.netty.handler.codec.DateFormatter;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Date;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all of a server's connections have in common. */
record ServerState(
    Router router,
    Supplier<Gate> gates,
    HttpLimits limits,
    MemoryBudget budget,
    Backlog backlog,
    DateHeader date,
    Refusals refusals,
    ChannelGroup connections) {
  private static final Logger LOG = LoggerFactory.getLogger(ServerState.class);

  void requireRoom() {
    if (connections.size() > limits.connections()) {
      throw ErrorCode.BUSY.because(
          "The broker holds its limit of %d connections. Try again, or give it a larger heap."
              .formatted(limits.connections()));
    }
  }

  CompletableFuture<?> check(Router.Guard guard, Request head) {
    try {
      return guard.admit(head).toCompletableFuture();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Runs a route's handler. The result never fails: failures become problem documents. */
  CompletionStage<Reply> handle(Route route, Request request) {
    try {
      request.caller().requireLoginHolds();
      return route.handler().handle(request).exceptionally(failure -> problem(route, failure));
    } catch (RuntimeException e) {
      return completedFuture(problem(route, e));
    }
  }

  Reply problem(Route route, Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof RollcallException refusal) {
      return refusals.reply(refusal);
    }
    LOG.error("{} {} failed", route.method(), route.path(), cause);
    return refusals.reply(ErrorCode.INTERNAL.because("The broker's log has the details."));
  }

  /** The {@code Date} line of a reply, formatted once a second. Thread-safe. */
  static final class DateHeader implements Supplier<String> {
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
}
