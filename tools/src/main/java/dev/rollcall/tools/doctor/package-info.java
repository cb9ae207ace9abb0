/** {@code rollcall doctor}: checks a set-up, and says how to mend it. */
@NullMarked
package dev.rollcall.tools.doctor;

import org.jspecify.annotations.NullMarked;
