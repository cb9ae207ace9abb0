/** Kilo. */
@NullMarked
package dev.rollcall.tools.hosts.kilo;

import org.jspecify.annotations.NullMarked;
