/** The commands that read mail: a session's own, and that of the agent that it is. */
@NullMarked
package dev.rollcall.tools.inbox;

import org.jspecify.annotations.NullMarked;
