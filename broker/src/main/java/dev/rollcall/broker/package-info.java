/** The relay server, to embed or to run with {@code rollcall broker}. Start at {@link Broker}. */
@NullMarked
package dev.rollcall.broker;

import org.jspecify.annotations.NullMarked;
