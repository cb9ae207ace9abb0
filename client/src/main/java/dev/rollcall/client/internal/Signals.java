package dev.rollcall.client.internal;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * How one part tells the workers of this process that there is something to do. Other processes'
 * workers find it on their next look at the store.
 */
public record Signals(Signal mailStored, Signal receiptOwed, Signal mailQueued) {
  public Signals() {
    this(new Signal(), new Signal(), new Signal());
  }

  public static final class Signal {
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
}
