/** The signed logs that a home has verified, and the group keys that it has opened. */
@NullMarked
package dev.rollcall.client.internal.logs;

import org.jspecify.annotations.NullMarked;
