/** Finds values in JSON without decoding them, so that the relay can pass bytes on unchanged. */
@NullMarked
package dev.rollcall.broker.internal.json;

import org.jspecify.annotations.NullMarked;
