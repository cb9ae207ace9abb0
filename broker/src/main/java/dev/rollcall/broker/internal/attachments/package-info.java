/** The sealed chunks of attached files. */
@NullMarked
package dev.rollcall.broker.internal.attachments;

import org.jspecify.annotations.NullMarked;
