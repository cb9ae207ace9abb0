/** A home's files. */
@NullMarked
package dev.rollcall.client.internal.home;

import org.jspecify.annotations.NullMarked;
