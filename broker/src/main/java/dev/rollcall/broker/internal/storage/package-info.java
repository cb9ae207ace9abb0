/**
 * The broker's database: transactions off the event loops, and a versioned schema for each layer.
 */
@NullMarked
package dev.rollcall.broker.internal.storage;

import org.jspecify.annotations.NullMarked;
