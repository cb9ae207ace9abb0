package dev.rollcall.broker.internal.mailbox;

import java.util.Arrays;

/** One JSON value, as a range of bytes that nobody changes. */
public record Payload(byte[] bytes, int offset, int length) {
  public static Payload of(byte[] json) {
    return new Payload(json, 0, json.length);
  }

  public byte[] copy() {
    return Arrays.copyOfRange(bytes, offset, offset + length);
  }
}
