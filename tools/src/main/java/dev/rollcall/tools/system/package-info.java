/** What differs between Linux, macOS and Windows: processes, free memory, programs and Java. */
@NullMarked
package dev.rollcall.tools.system;

import org.jspecify.annotations.NullMarked;
