/** What the client's parts share. Nothing in or below this package is public API. */
@NullMarked
package dev.rollcall.client.internal;

import org.jspecify.annotations.NullMarked;
