/** The threads of a started session, and how they end. */
@NullMarked
package dev.rollcall.client.internal.running;

import org.jspecify.annotations.NullMarked;
