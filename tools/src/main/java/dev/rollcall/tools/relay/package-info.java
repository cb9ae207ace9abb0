/** The commands for mail, presence and peers: a thin layer on the client library. */
@NullMarked
package dev.rollcall.tools.relay;

import org.jspecify.annotations.NullMarked;
