package dev.rollcall.client;

import dev.rollcall.protocol.RollcallException;

/** Hears when a running session gets into trouble in the background, and when that is over. */
public interface RelayListener {
  /** Called once when trouble starts or changes. The session keeps trying by itself. */
  void trouble(RollcallException problem);

  void recovered();
}
