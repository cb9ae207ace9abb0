/** A small HTTP/1.1 server: routes, replies, and limits on what a connection may hold. */
@NullMarked
package dev.rollcall.broker.internal.http;

import org.jspecify.annotations.NullMarked;
