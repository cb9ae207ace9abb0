/** All that a conversation knows of a host: its events, and how to answer and wake it. */
@NullMarked
package dev.rollcall.tools.hosts.common;

import org.jspecify.annotations.NullMarked;
