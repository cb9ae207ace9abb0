/** The broker that a home starts by itself, so that agents on one machine need no set-up. */
@NullMarked
package dev.rollcall.tools.localbroker;

import org.jspecify.annotations.NullMarked;
