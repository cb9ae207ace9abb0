package dev.rollcall.client.internal;

import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.running.Background;

/**
 * What the layers above the relay stand on.
 *
 * @param closing fires when the session begins to close, while its relays and store still work
 */
public record Foundation(
    Self self,
    Relays relays,
    PrivateFolder files,
    Signals signals,
    Background background,
    Signal closing) {
  public Foundation(
      Self self, Relays relays, PrivateFolder files, Signals signals, Background background) {
    this(self, relays, files, signals, background, new Signal());
  }
}
