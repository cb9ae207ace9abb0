package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.protocol.Address;
import org.jspecify.annotations.Nullable;

/**
 * One item of a {@code /send}.
 *
 * @param id makes a repeat by the same sender harmless while the first is queued
 * @param expires the last millisecond at which it is served, or {@link #NEVER}
 */
public record SendItem(Address to, Payload payload, @Nullable String id, long expires) {
  public static final long NEVER = Long.MAX_VALUE;
}
