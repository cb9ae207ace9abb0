package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Messages that follow each other in one mailbox and have one sender: a row of the {@link Archive}.
 * Their payloads lie end to end, apart from their headers, so that most work need not read them.
 *
 * <pre>
 * headers   for each message: seq, received_at, expires (8 bytes each), then where its payload and
 *           its id end (4 bytes each); after those, the ids end to end
 * </pre>
 */
final class Run {
  /** Unless it is one message. A run is read whole, and rewritten when it loses a part. */
  static final int MOST_BYTES = 32 * 1024;

  private static final int RECEIVED_AT = 8;
  private static final int EXPIRES = 16;
  private static final int PAYLOAD_END = 24;
  private static final int ID_END = 28;
  private static final int HEADER_BYTES = 32;
  private static final int HEAP_BYTES = 256;

  record Message(long seq, long receivedAt, long expires, @Nullable String id, Payload payload) {}

  final String sender;
  final int size;

  /** Null unless they were asked for. */
  byte @Nullable [] payloads;

  private final ByteBuffer headers;

  Run(String sender, int size, byte[] headers) {
    this.sender = sender;
    this.size = size;
    this.headers = ByteBuffer.wrap(headers);
  }

  byte[] headers() {
    return headers.array();
  }

  long seq(int index) {
    return headers.getLong(index * HEADER_BYTES);
  }

  long lastSeq() {
    return seq(size - 1);
  }

  long receivedAt(int index) {
    return headers.getLong(index * HEADER_BYTES + RECEIVED_AT);
  }

  long expires(int index) {
    return headers.getLong(index * HEADER_BYTES + EXPIRES);
  }

  @Nullable String id(int index) {
    int start = start(index, ID_END);
    int length = start(index + 1, ID_END) - start;
    return length == 0
        ? null
        : new String(headers.array(), size * HEADER_BYTES + start, length, US_ASCII);
  }

  Payload payload(int index) {
    int start = start(index, PAYLOAD_END);
    return new Payload(requireNonNull(payloads), start, start(index + 1, PAYLOAD_END) - start);
  }

  Message message(int index) {
    return new Message(seq(index), receivedAt(index), expires(index), id(index), payload(index));
  }

  /** How many messages have this sequence number or a lower one. */
  int countThrough(long seq) {
    int count = 0;
    while (count < size && seq(count) <= seq) {
      count++;
    }
    return count;
  }

  /** The weight of the messages from one index up to another. */
  long weight(int from, int to) {
    return (long) (to - from) * MailLimits.weigh(0)
        + start(to, PAYLOAD_END)
        - start(from, PAYLOAD_END);
  }

  long earliestExpiry() {
    long earliest = SendItem.NEVER;
    for (int i = 0; i < size; i++) {
      earliest = Math.min(earliest, expires(i));
    }
    return earliest;
  }

  /** Whether a message lasts long enough to become {@link OldMail}. */
  boolean isLasting(int index) {
    return expires(index) - receivedAt(index) > OldMail.AGE_MS;
  }

  /** When the oldest lasting message came, if there is one. */
  @Nullable Long lastingSince() {
    long since = Long.MAX_VALUE;
    for (int i = 0; i < size; i++) {
      since = isLasting(i) ? Math.min(since, receivedAt(i)) : since;
    }
    return since == Long.MAX_VALUE ? null : since;
  }

  long heapBytes() {
    return (long) HEAP_BYTES + headers.capacity() + (payloads == null ? 0 : payloads.length);
  }

  private int start(int index, int field) {
    return index == 0 ? 0 : headers.getInt((index - 1) * HEADER_BYTES + field);
  }

  /** Collects one sender's messages, oldest first. */
  static final class Builder {
    private final String sender;
    private final List<Message> messages = new ArrayList<>();
    private int payloadBytes;
    private int idBytes;

    Builder(String sender) {
      this.sender = sender;
    }

    /** Adds the message if it belongs here and fits, as the first always does. */
    boolean offer(String from, Message message) {
      int bytes = messages.size() * HEADER_BYTES + idBytes + payloadBytes;
      boolean fits = messages.isEmpty() || bytes + message.payload.length() <= MOST_BYTES;
      if (!fits || !from.equals(sender)) {
        return false;
      }
      add(message);
      return true;
    }

    void add(Message message) {
      messages.add(message);
      payloadBytes += message.payload.length();
      idBytes += message.id == null ? 0 : message.id.length();
    }

    Run build() {
      int idsStart = messages.size() * HEADER_BYTES;
      ByteBuffer headers = ByteBuffer.allocate(idsStart + idBytes);
      ByteBuffer payloads = ByteBuffer.allocate(payloadBytes);
      int idEnd = 0;
      for (Message message : messages) {
        payloads.put(message.payload.bytes(), message.payload.offset(), message.payload.length());
        if (message.id != null) {
          headers.put(idsStart + idEnd, message.id.getBytes(US_ASCII));
          idEnd += message.id.length();
        }
        headers.putLong(message.seq).putLong(message.receivedAt).putLong(message.expires);
        headers.putInt(payloads.position()).putInt(idEnd);
      }
      Run run = new Run(sender, messages.size(), headers.array());
      run.payloads = payloads.array();
      return run;
    }
  }
}
