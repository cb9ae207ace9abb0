package dev.rollcall.broker.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The sending end of server-sent events. Any thread may use it, and events leave in the order of
 * the calls. A reader that falls too far behind is cut off, and resumes by {@code Last-Event-ID}.
 */
public final class EventStream {
  private static final int MAX_BACKLOG_BYTES = Limits.BODY_BYTES;
  private static final int KEEP_ALIVE_SECONDS = 15;

  private final Channel channel;
  private final MemoryBudget budget;
  private final AtomicInteger backlogBytes = new AtomicInteger();

  EventStream(Channel channel, MemoryBudget budget) {
    this.channel = channel;
    this.budget = budget;
    // Comments keep proxies from timing out, and expose a reader that has vanished.
    ScheduledFuture<?> keepAlive =
        channel
            .eventLoop()
            .scheduleWithFixedDelay(
                () -> write(":\n\n"), KEEP_ALIVE_SECONDS, KEEP_ALIVE_SECONDS, SECONDS);
    onClose(() -> keepAlive.cancel(false));
  }

  /**
   * Sends one event, with {@code data} as JSON.
   *
   * @return completes once the socket has taken the event, and fails if the stream has ended. To
   *     replay a long log, send a page and wait for its last event before reading the next.
   */
  public CompletableFuture<Void> send(@Nullable Long id, @Nullable String type, Object data) {
    if (type != null && (type.contains("\n") || type.contains("\r"))) {
      throw new IllegalArgumentException("An event's type is one line");
    }
    return write(
        (id == null ? "" : "id: " + id + "\n")
            + (type == null ? "" : "event: " + type + "\n")
            + ("data: " + Json.string(data) + "\n\n"));
  }

  /** Runs once, on an event loop, when the stream ends for any reason or if it already has. */
  public void onClose(Runnable action) {
    channel.closeFuture().addListener(closed -> action.run());
  }

  /** Ends the stream after the events sent so far, giving a slow reader a few seconds. */
  public void close() {
    write("").whenComplete((done, failure) -> channel.close());
    if (channel.isActive()) {
      channel.eventLoop().schedule(() -> channel.close(), 5, SECONDS);
    }
  }

  private CompletableFuture<Void> write(String text) {
    CompletableFuture<Void> written = new CompletableFuture<>();
    byte[] bytes = text.getBytes(UTF_8);
    int size = bytes.length;
    if (!channel.isActive() || backlogBytes.get() > MAX_BACKLOG_BYTES || !budget.tryTake(0, size)) {
      channel.close();
      written.completeExceptionally(ErrorCode.CLOSED.because("The event stream has ended."));
      return written;
    }
    backlogBytes.addAndGet(size);
    ChannelFutureListener onWritten =
        result -> {
          backlogBytes.addAndGet(-size);
          budget.giveBack(size);
          if (result.isSuccess()) {
            written.complete(null);
          } else {
            written.completeExceptionally(ErrorCode.CLOSED.because("The reader has left."));
          }
        };
    // Always queued: a direct write on the event loop would overtake earlier calls from elsewhere.
    channel
        .eventLoop()
        .execute(() -> channel.writeAndFlush(Unpooled.wrappedBuffer(bytes)).addListener(onWritten));
    return written;
  }
}
