/**
 * A home's SQLite database. Each table has one class, whose methods run inside a caller's
 * transaction.
 */
@NullMarked
package dev.rollcall.client.internal.store;

import org.jspecify.annotations.NullMarked;
