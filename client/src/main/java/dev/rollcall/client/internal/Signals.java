package dev.rollcall.client.internal;

/**
 * How one part tells the workers of this process that there is something to do. Other processes'
 * workers find it on their next look at the store.
 */
public record Signals(Signal mailStored, Signal receiptOwed, Signal mailQueued) {
  public Signals() {
    this(new Signal(), new Signal(), new Signal());
  }
}
