/** The broker's description of its own routes. */
@NullMarked
package dev.rollcall.broker.internal.openapi;

import org.jspecify.annotations.NullMarked;
