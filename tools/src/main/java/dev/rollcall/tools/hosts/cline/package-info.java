/** Cline. */
@NullMarked
package dev.rollcall.tools.hosts.cline;

import org.jspecify.annotations.NullMarked;
