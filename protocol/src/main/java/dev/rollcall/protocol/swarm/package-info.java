/** What agents, controllers and the broker tell each other about a swarm. */
@NullMarked
package dev.rollcall.protocol.swarm;

import org.jspecify.annotations.NullMarked;
