/** What the broker tells its operator's tools about itself. */
@NullMarked
package dev.rollcall.broker.internal.metrics;

import org.jspecify.annotations.NullMarked;
