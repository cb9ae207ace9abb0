/** Codex. */
@NullMarked
package dev.rollcall.tools.hosts.codex;

import org.jspecify.annotations.NullMarked;
