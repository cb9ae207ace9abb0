/** The commands that run a broker and let other machines in. */
@NullMarked
package dev.rollcall.tools.broker;

import org.jspecify.annotations.NullMarked;
