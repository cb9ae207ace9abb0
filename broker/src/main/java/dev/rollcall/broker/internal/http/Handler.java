package dev.rollcall.broker.internal.http;

import java.util.concurrent.CompletionStage;

/**
 * Answers a route. It is called on an event loop and must not block. A {@code RollcallException},
 * thrown or completed with, becomes its problem document; any other failure is logged as a fault.
 */
@FunctionalInterface
public interface Handler {
  CompletionStage<Reply> handle(Request request);
}
