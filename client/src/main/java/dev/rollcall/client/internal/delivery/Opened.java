package dev.rollcall.client.internal.delivery;

import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Origin;
import org.jspecify.annotations.Nullable;

/**
 * A message whose signature holds, and which is addressed to the mailbox that it came from.
 *
 * @param content null if it is of a kind that this release does not know
 */
record Opened(
    Envelope envelope, @Nullable Content content, Origin origin, String payload, long receivedAt) {
  Pubkey sender() {
    return envelope.from().pubkey();
  }
}
