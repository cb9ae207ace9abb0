package dev.rollcall.tools.cli;

import dev.rollcall.client.Attachments;

/** Says every two seconds how far a file has come, in whole lines, which suit a log too. */
final class TransferProgress implements Attachments.Progress {
  private static final long EVERY_MS = 2000;

  private final Context context;
  private long saidAt;

  TransferProgress(Context context) {
    this.context = context;
    saidAt = context.clock().millis();
  }

  @Override
  public synchronized void moved(String name, long bytes, long size) {
    long now = context.clock().millis();
    if (now - saidAt >= EVERY_MS && bytes < size) {
      saidAt = now;
      context.hint(
          "%s: %d%% of %s"
              .formatted(Terminal.excerpt(name, 60), 100 * bytes / size, Units.size(size)));
    }
  }
}
