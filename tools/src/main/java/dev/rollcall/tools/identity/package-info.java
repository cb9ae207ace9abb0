/** The commands that set a home up, and say whose it is. */
@NullMarked
package dev.rollcall.tools.identity;

import org.jspecify.annotations.NullMarked;
