/** Sending, polling and acknowledging mail, over any store. */
@NullMarked
package dev.rollcall.broker.internal.mailbox;

import org.jspecify.annotations.NullMarked;
