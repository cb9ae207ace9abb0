package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/** A request's body as it arrives. Memory follows the bytes received, not the length declared. */
final class Upload {
  private static final byte[] EMPTY = {};

  final MemoryBudget.Share memory;

  private final Route route;
  private final int expectedBytes;
  private byte[] bytes = EMPTY;
  private int length;

  /** A negative {@code declaredBytes} means that the body comes in chunks. */
  Upload(MemoryBudget budget, Route route, long declaredBytes) {
    this.memory = budget.new Share();
    this.route = route;
    requireWithinLimit(declaredBytes);
    this.expectedBytes = declaredBytes < 0 ? route.maxBodyBytes() : (int) declaredBytes;
  }

  void add(ByteBuf part) {
    int needed = length + part.readableBytes();
    requireWithinLimit(needed);
    if (needed > bytes.length) {
      grow(Math.max(needed, Math.min(expectedBytes, 16 * needed)));
    }
    part.readBytes(bytes, length, part.readableBytes());
    length = needed;
  }

  int length() {
    return length;
  }

  /** Hands the body over. It stays charged to {@link #memory}, as its handler may hold it. */
  byte[] finish() {
    byte[] body = length == bytes.length ? bytes : Arrays.copyOf(bytes, length);
    bytes = EMPTY;
    return body;
  }

  private void grow(int capacity) {
    memory.add(capacity - bytes.length);
    bytes = Arrays.copyOf(bytes, capacity);
  }

  private void requireWithinLimit(long size) {
    int limit = route.maxBodyBytes();
    if (size > limit) {
      String round = limit >= 1 << 20 ? (limit >> 20) + " MiB" : (limit >> 10) + " KiB";
      throw ErrorCode.TOO_LARGE.because(
          "A request to %s may have %d bytes (%s) at most.".formatted(route.path(), limit, round));
    }
  }
}
