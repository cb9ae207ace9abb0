/** Signed logs of who belongs, the keys of groups, and the lines that let newcomers in. */
@NullMarked
package dev.rollcall.protocol.identity;

import org.jspecify.annotations.NullMarked;
