package dev.rollcall.client.internal.concurrent;

import dev.rollcall.protocol.RollcallException;
import org.slf4j.LoggerFactory;

/**
 * For a step that follows the real work, and that can be left undone. Its failure must not pass for
 * the work's, or the caller would do that twice.
 */
public final class Afterwards {
  private Afterwards() {}

  public static void attempt(Runnable step) {
    try {
      step.run();
    } catch (RollcallException e) {
      LoggerFactory.getLogger(Afterwards.class).debug("Left undone: {}", e.getMessage());
    }
  }
}
