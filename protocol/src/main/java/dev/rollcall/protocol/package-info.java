/** What brokers and clients agree on: keys, addresses, signed forms, limits and errors. No I/O. */
@NullMarked
package dev.rollcall.protocol;

import org.jspecify.annotations.NullMarked;
