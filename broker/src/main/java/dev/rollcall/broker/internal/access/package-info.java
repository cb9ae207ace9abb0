/** An access token for each person, device and bot, and what each account uses. */
@NullMarked
package dev.rollcall.broker.internal.access;

import org.jspecify.annotations.NullMarked;
