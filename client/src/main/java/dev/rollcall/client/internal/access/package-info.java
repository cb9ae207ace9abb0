/** Makes, lists and ends the access tokens of a relay. */
@NullMarked
package dev.rollcall.client.internal.access;

import org.jspecify.annotations.NullMarked;
