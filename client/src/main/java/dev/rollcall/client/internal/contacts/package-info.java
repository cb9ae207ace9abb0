/** Who is who: whose mail a home takes, and which keys it seals to. */
@NullMarked
package dev.rollcall.client.internal.contacts;

import org.jspecify.annotations.NullMarked;
