/** The library that agents embed. Start at {@link dev.rollcall.client.Rollcall}. */
@NullMarked
package dev.rollcall.client;

import org.jspecify.annotations.NullMarked;
