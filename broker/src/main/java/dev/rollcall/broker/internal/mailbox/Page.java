package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.protocol.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/**
 * The oldest messages of a mailbox, and the cursor that acknowledges them.
 *
 * @param evicted messages that the mailbox lost, of which no acknowledged page has told
 */
public record Page(List<Message> messages, String cursor, long evicted) {
  /** A payload, and when the broker took it. */
  public record Message(Payload payload, long receivedAt) {}

  /** Collects as many messages as were asked for and fit into one reply. */
  public static final class Builder {
    private static final int WRAPPING_BYTES_PER_MESSAGE = 48;
    private static final int WRAPPING_BYTES = 256;

    private final List<Message> messages = new ArrayList<>();
    private final int max;
    private int freeBytes = Limits.BODY_BYTES - WRAPPING_BYTES;
    private boolean full;
    private long lastSeq;

    /** {@code acknowledgedSeq} is what the cursor covers if the page stays empty. */
    public Builder(int max, long acknowledgedSeq) {
      this.max = max;
      this.lastSeq = acknowledgedSeq;
    }

    /** Adds the next message if it fits, and says whether to offer another. */
    public boolean offer(long seq, Payload payload, long receivedAt) {
      freeBytes -= payload.length() + WRAPPING_BYTES_PER_MESSAGE;
      if (freeBytes >= 0) {
        messages.add(new Message(payload, receivedAt));
        lastSeq = seq;
      }
      full = freeBytes < 0 || messages.size() == max;
      return !full;
    }

    public boolean isFull() {
      return full;
    }

    public Page build(LongFunction<String> cursorThrough) {
      return new Page(messages, cursorThrough.apply(lastSeq), 0);
    }
  }
}
