/** Keeps and orders the signed logs of identities and projects, with the wraps of their keys. */
@NullMarked
package dev.rollcall.broker.internal.logs;

import org.jspecify.annotations.NullMarked;
