/** What a pass decides: pure functions of stored state, observations and the time. */
@NullMarked
package dev.rollcall.tools.swarm.rules;

import org.jspecify.annotations.NullMarked;
