package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Hex;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether the client behind a token still runs. Each holds a lock on a file of that name,
 * which the system drops however the process ends, and which works across containers, as process
 * ids do not.
 */
public final class Liveness {
  // Closing any channel to a file drops this process's lock on it, so our own are never probed.
  private static final Set<String> IN_THIS_PROCESS = ConcurrentHashMap.newKeySet();

  private final @Nullable PrivateFolder folder;
  private final String token = Hex.random(8);
  private @Nullable FileChannel lock;

  /** Without a folder, only this process can see the token. */
  public Liveness(@Nullable PrivateFolder folder) {
    this.folder = folder;
  }

  /** This client's token, which is alive from now until {@link #release}. */
  public synchronized String token() {
    IN_THIS_PROCESS.add(token);
    if (folder != null && lock == null) {
      Path file = folder.touch(token);
      try {
        lock = FileChannel.open(file, StandardOpenOption.WRITE);
        lock.tryLock();
      } catch (IOException e) {
        throw PrivateFolder.unusable(file, e);
      }
    }
    return token;
  }

  public boolean isAlive(String other) {
    return IN_THIS_PROCESS.contains(other)
        || (folder != null && isLocked(folder.path().resolve(other)));
  }

  public synchronized void release() {
    if (folder != null && lock != null) {
      Path file = folder.path().resolve(token);
      try {
        lock.close();
        Files.deleteIfExists(file);
      } catch (IOException e) {
        throw PrivateFolder.unusable(file, e);
      }
      lock = null;
    }
    IN_THIS_PROCESS.remove(token);
  }

  /** Deletes the files of killed processes. A new file is spared: it may be about to be locked. */
  public void sweep() {
    if (folder == null || !Files.isDirectory(folder.path())) {
      return;
    }
    long settled = System.currentTimeMillis() - 3_600_000;
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder.path())) {
      for (Path file : files) {
        if (file.toFile().lastModified() < settled && !isAlive(file.getFileName().toString())) {
          Files.deleteIfExists(file);
        }
      }
    } catch (IOException e) {
      throw PrivateFolder.unusable(folder.path(), e);
    }
  }

  // Java refuses two locks on one file within a process, even shared ones.
  private static synchronized boolean isLocked(Path file) {
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
      return channel.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (NoSuchFileException released) {
      return false;
    } catch (IOException e) {
      throw PrivateFolder.unusable(file, e);
    }
  }
}
