package dev.rollcall.broker.internal.http;

import java.util.concurrent.CompletionStage;

/**
 * Checks what only a layer's tables know of a caller, after the {@link Gate} and before the body is
 * read. It is called on an event loop and must not block. Rights may end while the body arrives, so
 * the handler checks them again.
 */
@FunctionalInterface
public interface Guard {
  /** Throws or fails with a {@code RollcallException} to refuse. The request's body is empty. */
  CompletionStage<?> admit(Request head);
}
