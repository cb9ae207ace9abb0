/** pi. */
@NullMarked
package dev.rollcall.tools.hosts.pi;

import org.jspecify.annotations.NullMarked;
