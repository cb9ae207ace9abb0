/** The commands for projects: members, agents, the pool and the log. */
@NullMarked
package dev.rollcall.tools.projects;

import org.jspecify.annotations.NullMarked;
