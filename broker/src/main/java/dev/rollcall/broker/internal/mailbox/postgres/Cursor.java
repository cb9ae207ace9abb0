package dev.rollcall.broker.internal.mailbox.postgres;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Hex;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Names the last message of a page, by its number and its random tag.
 *
 * <p>A restore or a failover gives numbers out again, even under running brokers, but not tags. So
 * a cursor covers mail only while the database knows the very message that it names. What lies
 * before that message was committed before it, since appends hold their mailbox's lock.
 *
 * @param evictions those that its page told of
 */
record Cursor(Address mailbox, long seq, long tag, Evictions.@Nullable Mark evictions) {
  private static final int DIGITS = 16;

  /** Text that is no cursor gives one that covers nothing. */
  static Cursor parse(Address mailbox, @Nullable String whole) {
    String text = whole == null ? "" : Evictions.withoutMark(whole);
    return !Hex.isLowercase(text, 2 * DIGITS)
        ? new Cursor(mailbox, 0, 0, null)
        : new Cursor(
            mailbox,
            HexFormat.fromHexDigitsToLong(text, 0, DIGITS),
            HexFormat.fromHexDigitsToLong(text, DIGITS, 2 * DIGITS),
            Evictions.Mark.in(whole));
  }

  /** Without the mark of its evictions. */
  String text() {
    return HexFormat.of().toHexDigits(seq) + HexFormat.of().toHexDigits(tag);
  }
}
