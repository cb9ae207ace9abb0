/** The routes under {@code /api}: members, agents, the pool and the log. */
@NullMarked
package dev.rollcall.broker.internal.projects;

import org.jspecify.annotations.NullMarked;
