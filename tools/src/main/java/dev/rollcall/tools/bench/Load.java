package dev.rollcall.tools.bench;

import java.io.IOException;
import java.util.List;

/** Work that threads repeat. It tells its {@link Meter} of each message that arrives. */
interface Load extends AutoCloseable {
  /**
   * Each step runs in a loop on a thread of its own, and must return soon even with nothing to do.
   */
  List<Runnable> steps();

  /** Leaves nothing behind, here or at the relay. */
  @Override
  void close() throws IOException;
}
