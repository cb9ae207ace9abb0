/** Who has announced, and how long ago. */
@NullMarked
package dev.rollcall.broker.internal.roster;

import org.jspecify.annotations.NullMarked;
