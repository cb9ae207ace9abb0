/**
 * This home as one device of its identity: the profile that they share, and adding and revoking.
 */
@NullMarked
package dev.rollcall.client.internal.devices;

import org.jspecify.annotations.NullMarked;
