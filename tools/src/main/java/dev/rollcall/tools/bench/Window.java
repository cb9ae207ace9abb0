package dev.rollcall.tools.bench;

import dev.rollcall.protocol.ErrorCode;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Keeps a sender from running so far ahead of its receiver that the mailbox evicts. */
final class Window {
  private final Semaphore room;

  Window(int messages) {
    room = new Semaphore(messages);
  }

  /** Gives up after a moment, so that the caller can notice the end of the run. */
  boolean enter(int messages) {
    try {
      return room.tryAcquire(messages, 100, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorCode.CLOSED.because("Interrupted.", e);
    }
  }

  void leave(int messages) {
    room.release(messages);
  }
}
