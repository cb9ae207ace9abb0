/** The entry point of the {@code rollcall} command, and its table of commands. */
@NullMarked
package dev.rollcall.tools;

import org.jspecify.annotations.NullMarked;
