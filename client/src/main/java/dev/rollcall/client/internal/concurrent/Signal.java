package dev.rollcall.client.internal.concurrent;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Runs its listeners on the thread that fires it. Thread-safe. */
public final class Signal {
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  public void listen(Runnable listener) {
    listeners.add(listener);
  }

  public void unlisten(Runnable listener) {
    listeners.remove(listener);
  }

  public void fire() {
    listeners.forEach(Runnable::run);
  }
}
