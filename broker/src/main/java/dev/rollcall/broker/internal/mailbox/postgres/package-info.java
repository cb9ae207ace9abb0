/**
 * Mailboxes in PostgreSQL. Other brokers change them too, so memory holds nothing of them between
 * transactions.
 */
@NullMarked
package dev.rollcall.broker.internal.mailbox.postgres;

import org.jspecify.annotations.NullMarked;
