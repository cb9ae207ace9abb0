/** Seals files, moves their chunks to and from a relay, and writes them out safely. */
@NullMarked
package dev.rollcall.client.internal.attachments;

import org.jspecify.annotations.NullMarked;
