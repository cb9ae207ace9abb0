/**
 * Mailboxes in SQLite, in two tiers. New mail goes into the {@link Journal}, a row for each commit,
 * and is served from memory. Most is read within moments, and its rows are dropped whole. What
 * stays unread goes to the {@link Archive}, a row for each {@link Run} of one mailbox's messages,
 * so that memory and the time to start do not grow with the backlog.
 */
@NullMarked
package dev.rollcall.broker.internal.mailbox.sqlite;

import org.jspecify.annotations.NullMarked;
