package dev.rollcall.client.projects;

import dev.rollcall.client.internal.projects.EditWatch;
import dev.rollcall.protocol.projects.Reservation;
import java.nio.file.Path;
import java.util.List;

/**
 * For a program that sees an agent's edits before they happen. It keeps a copy of the project's
 * reservations in the background, until it or its session is closed. Safe for many threads.
 */
public final class EditGuard implements AutoCloseable {
  private final EditWatch watch;

  EditGuard(EditWatch watch) {
    this.watch = watch;
  }

  /**
   * Returns the reservations of others for which this edit should be stopped: each once for each
   * file. If there are none, the files become the agent's for 10 minutes, and any holder is told.
   * It never waits for the broker.
   */
  public List<Reservation> beforeEdit(List<Path> files) {
    return watch.beforeEdit(files);
  }

  @Override
  public void close() {
    watch.close();
  }
}
