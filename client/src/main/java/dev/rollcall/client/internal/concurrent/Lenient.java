package dev.rollcall.client.internal.concurrent;

import dev.rollcall.protocol.RollcallException;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** For one thing among many, whose lasting fault must not hold up the others. */
public final class Lenient {
  private Lenient() {}

  /**
   * Empty if the work is refused for good. A failure that may pass is thrown, to be tried again.
   */
  public static <T> Optional<T> orEmpty(Supplier<T> work) {
    try {
      return Optional.of(work.get());
    } catch (RollcallException e) {
      if (e.mayPass()) {
        throw e;
      }
      LoggerFactory.getLogger(Lenient.class).debug("Left out: {}", e.code());
      return Optional.empty();
    }
  }
}
