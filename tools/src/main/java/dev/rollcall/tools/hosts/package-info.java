/** The agent hosts. Each has a package here, with its set-up, its events and its way of waking. */
@NullMarked
package dev.rollcall.tools.hosts;

import org.jspecify.annotations.NullMarked;
