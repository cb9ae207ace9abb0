package dev.rollcall.broker.internal.storage;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Who on this broker hears which signals. Thread-safe. */
final class Listeners {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

  private record Listener(String topic, Consumer<String> heard, Runnable missed) {}

  private final List<Listener> listeners = new CopyOnWriteArrayList<>();

  void add(String topic, Consumer<String> heard, Runnable missed) {
    listeners.add(new Listener(topic, heard, missed));
  }

  void hear(Notification signal) {
    for (Listener listener : listeners) {
      if (listener.topic.equals(signal.topic())) {
        tell(listener, () -> listener.heard.accept(signal.detail()));
      }
    }
  }

  void missedSome() {
    listeners.forEach(listener -> tell(listener, listener.missed));
  }

  // One listener's fault must not end the thread that serves them all.
  private static void tell(Listener listener, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      LOG.error("A listener for {} failed", listener.topic, e);
    }
  }
}
