/** opencode, 1.x and 2.x. */
@NullMarked
package dev.rollcall.tools.hosts.opencode;

import org.jspecify.annotations.NullMarked;
