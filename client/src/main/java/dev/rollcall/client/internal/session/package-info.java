/** Assembles the layers into a session. */
@NullMarked
package dev.rollcall.client.internal.session;

import org.jspecify.annotations.NullMarked;
