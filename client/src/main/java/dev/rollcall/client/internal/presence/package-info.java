/** Being listed, and seeing who else is. */
@NullMarked
package dev.rollcall.client.internal.presence;

import org.jspecify.annotations.NullMarked;
