package dev.rollcall.tools.hosts.common;

import java.io.IOException;

/** A way to start a turn in an idle conversation. Returning does not prove that one began. */
public interface Waker {
  void wake(String notice) throws IOException, InterruptedException;

  /** How long the conversation must have outlived its news, to show that someone looks at it. */
  default long delayMs() {
    return 0;
  }

  /** It is no longer needed. */
  default void dismiss() {}
}
