package dev.rollcall.tools.localbroker;

import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.tools.cli.Context;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** The folder {@code local-broker} in a home, where the broker and those who start it meet. */
record LocalBrokerFiles(PrivateFolder folder) {
  private static final String ALLOWED = "allowed";
  private static final String OFF = "off";
  private static final String RUNNING = "running.lock";
  private static final String LOG = "broker.log";
  private static final long LOG_BYTES = 1 << 20;

  /** Longer than a starter waits for the broker. */
  private static final Duration LOCK_PATIENCE = Duration.ofSeconds(25);

  static LocalBrokerFiles of(Context context) {
    return new LocalBrokerFiles(new PrivateFolder(context.home().folder()).child("local-broker"));
  }

  /** Whether it may be started. One that runs ends when this no longer holds. */
  boolean isAllowed() {
    return Files.exists(folder.path().resolve(ALLOWED))
        && !Files.exists(folder.path().resolve(OFF));
  }

  /** Counts for nothing once it has been turned off. */
  void allow() {
    folder.touch(ALLOWED);
  }

  void turnOff() {
    folder.touch(OFF);
  }

  void turnOn() {
    allow();
    folder.delete(OFF);
  }

  boolean hasRun() {
    return Files.exists(database());
  }

  Path database() {
    return folder.path().resolve("relay.db");
  }

  Path secrets() {
    return folder.path().resolve("secrets");
  }

  Path log() {
    return folder.path().resolve(LOG);
  }

  /** The log, emptied if it has grown long. */
  Path newLog() throws IOException {
    return log().toFile().length() > LOG_BYTES
        ? Files.write(log(), new byte[0])
        : folder.touch(LOG);
  }

  /** Held while the broker is started, and while it ends for want of use. */
  LockFile lockStart() {
    return LockFile.take(folder.touch("start.lock"), LOCK_PATIENCE);
  }

  /** Held by the broker for as long as it runs. */
  LockFile takeRunning(Duration patience) {
    return LockFile.take(folder.touch(RUNNING), patience);
  }

  /** The broker's process id, or 0. */
  long runningPid() {
    Path lock = folder.path().resolve(RUNNING);
    return Files.exists(lock) ? LockFile.holderOf(lock) : 0;
  }
}
