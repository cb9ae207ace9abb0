/** Which of a peer's sessions gets a message. */
@NullMarked
package dev.rollcall.client.internal.routing;

import org.jspecify.annotations.NullMarked;
