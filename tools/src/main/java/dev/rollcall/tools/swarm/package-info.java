/** The controller, and the commands that set up a swarm and look at it. */
@NullMarked
package dev.rollcall.tools.swarm;

import org.jspecify.annotations.NullMarked;
