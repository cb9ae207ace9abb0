package dev.rollcall.tools.cli;

import java.io.IOException;

/**
 * A command, once Picocli has filled in its fields. In its annotation, {@code header} is the
 * one-line summary and {@code footer} holds examples. The shared options are added for it.
 */
public interface Action {
  /**
   * Returns an {@link Exit} status. To fail, throw a {@code RollcallException}, or a {@link
   * UsageException} for bad usage.
   */
  int run(Context context) throws IOException, InterruptedException;
}
