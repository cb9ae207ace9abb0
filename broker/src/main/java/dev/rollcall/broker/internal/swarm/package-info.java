/** What the broker keeps and enforces of a swarm. Deciding is the controller's job. */
@NullMarked
package dev.rollcall.broker.internal.swarm;

import org.jspecify.annotations.NullMarked;
