package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;

/**
 * How much mail a store keeps.
 *
 * @param queueCap messages in one mailbox, beyond which the oldest is evicted
 * @param bytes all mail, by {@link #weigh}
 * @param bytesPerSender the mail that one account sent
 */
public record MailLimits(int queueCap, long bytes, long bytesPerSender) {
  /** About what a message's row and index entries take beside its payload. */
  private static final int OVERHEAD_BYTES = 512;

  public static int weigh(int payloadBytes) {
    return payloadBytes + OVERHEAD_BYTES;
  }

  public RollcallException storeIsFull() {
    return ErrorCode.STORAGE_FULL.because(
        "The broker stores its limit of %d bytes of mail. Wait until some is read or expires, or have its operator run `rollcall access usage` or raise --storage-cap."
            .formatted(bytes));
  }

  public RollcallException senderIsFull() {
    return ErrorCode.RATE_LIMITED.because(
        "One account may have %d bytes of unread mail on this broker, half of its --storage-cap. Wait until some of yours is read or expires."
            .formatted(bytesPerSender));
  }
}
