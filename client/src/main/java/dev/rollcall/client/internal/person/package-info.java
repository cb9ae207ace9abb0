/** Raises and ends what needs the person, and calls them. */
@NullMarked
package dev.rollcall.client.internal.person;

import org.jspecify.annotations.NullMarked;
