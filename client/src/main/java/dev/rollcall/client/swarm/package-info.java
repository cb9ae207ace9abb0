/** Reports to a project's swarm, and the calls that a controller is made of. */
@NullMarked
package dev.rollcall.client.swarm;

import org.jspecify.annotations.NullMarked;
