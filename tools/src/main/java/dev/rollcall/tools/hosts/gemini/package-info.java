/** Gemini CLI. */
@NullMarked
package dev.rollcall.tools.hosts.gemini;

import org.jspecify.annotations.NullMarked;
