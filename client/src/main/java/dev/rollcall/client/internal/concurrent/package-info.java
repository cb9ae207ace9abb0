/** Small tools for threads. */
@NullMarked
package dev.rollcall.client.internal.concurrent;

import org.jspecify.annotations.NullMarked;
