/** The agent hosts. One class holds each one's set-up, events and way of waking. */
@NullMarked
package dev.rollcall.tools.hosts;

import org.jspecify.annotations.NullMarked;
