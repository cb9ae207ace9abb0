/** A host's conversations as Rollcall sessions, and when their agents hear of mail. */
@NullMarked
package dev.rollcall.tools.conversation;

import org.jspecify.annotations.NullMarked;
