/** Seats as processes: launched once, found again, and stopped with their children. */
@NullMarked
package dev.rollcall.tools.swarm.seats;

import org.jspecify.annotations.NullMarked;
