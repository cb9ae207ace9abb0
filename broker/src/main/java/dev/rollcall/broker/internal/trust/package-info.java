/** Who may talk to the broker: its own names, its access token, logins and TLS. */
@NullMarked
package dev.rollcall.broker.internal.trust;

import org.jspecify.annotations.NullMarked;
