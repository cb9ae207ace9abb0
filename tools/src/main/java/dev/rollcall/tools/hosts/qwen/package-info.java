/** Qwen Code. */
@NullMarked
package dev.rollcall.tools.hosts.qwen;

import org.jspecify.annotations.NullMarked;
