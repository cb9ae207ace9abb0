/**
 * A message's way: {@code Sender} routes it, {@code Posting} stores it, {@code Forwarder} hands it
 * to the relays, the other side's {@code Receiver} stores it, its {@code InboxReader} hands it
 * over, {@code Receipts} carry word back, and {@code Outcomes} records that. {@code MailSync} runs
 * these steps; none has a thread.
 */
@NullMarked
package dev.rollcall.client.internal.delivery;

import org.jspecify.annotations.NullMarked;
