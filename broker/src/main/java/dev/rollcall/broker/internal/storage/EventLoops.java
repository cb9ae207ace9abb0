package dev.rollcall.broker.internal.storage;

/** The threads that bring a database its work. */
@FunctionalInterface
public interface EventLoops {
  /**
   * Has the calling event loop run a task once it has read all its sockets.
   *
   * @return false, having done nothing, if the caller is no event loop
   */
  boolean afterReading(Runnable task);
}
