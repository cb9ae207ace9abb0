/** Claude Code. */
@NullMarked
package dev.rollcall.tools.hosts.claude;

import org.jspecify.annotations.NullMarked;
