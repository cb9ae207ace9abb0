/** Talking to relays. Nothing that a relay says is believed here or checked here. */
@NullMarked
package dev.rollcall.client.internal.relay;

import org.jspecify.annotations.NullMarked;
