package dev.rollcall.client.internal.home;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * A lock among threads and processes, which the system frees however its holder ends. Nobody waits
 * for it without end, since its holder may be suspended.
 *
 * <p>The holder locks as many bytes as its process id. So taking the lock and saying who has it are
 * one step, which needs no room on the disk.
 */
public final class LockFile implements AutoCloseable {
  private static final long OWN_PID = ProcessHandle.current().pid();
  private static final long ABOVE_ANY_PID = 1L << 32;
  private static final long LONGEST_PAUSE_MS = 20;

  // Closing any channel to a file frees this process's lock on it, so these are not opened again.
  private static final Set<Path> HELD_HERE = new HashSet<>();

  private final Path file;
  private final FileChannel channel;

  private LockFile(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /**
   * Waits for the lock on a file that exists. A queue that moves is waited out.
   *
   * @param patience how long one holder may keep it
   * @throws RollcallException {@code LOCKED}, naming that holder
   */
  public static LockFile take(Path file, Duration patience) {
    long holder = -1;
    long deadline = System.nanoTime();
    try {
      for (long pauseMs = 1; ; pauseMs = Math.min(pauseMs + 1, LONGEST_PAUSE_MS)) {
        Optional<LockFile> lock = tryTake(file);
        if (lock.isPresent()) {
          return lock.get();
        }
        if (System.nanoTime() - deadline >= 0) {
          long before = holder;
          holder = holderOf(file);
          if (holder == before) {
            throw keptBy(holder, file, patience);
          }
          deadline = System.nanoTime() + patience.toNanos();
        }
        Thread.sleep(pauseMs);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorCode.CLOSED.because("Interrupted while waiting for " + file + ".", e);
    }
  }

  /** The process that has the lock, or 0 if none has. */
  public static synchronized long holderOf(Path file) {
    try {
      if (HELD_HERE.contains(file.toRealPath())) {
        return OWN_PID;
      }
      try (FileChannel channel = FileChannel.open(file, READ)) {
        return firstFreeByte(channel);
      }
    } catch (IOException e) {
      throw PrivateFolder.unusable(file, e);
    }
  }

  @Override
  public void close() {
    synchronized (LockFile.class) {
      if (channel.isOpen()) {
        HELD_HERE.remove(file);
      }
      try {
        channel.close();
      } catch (IOException e) {
        throw PrivateFolder.unusable(file, e);
      }
    }
  }

  private static synchronized Optional<LockFile> tryTake(Path path) {
    try {
      Path file = path.toRealPath();
      if (HELD_HERE.contains(file)) {
        return Optional.empty();
      }
      FileChannel channel = FileChannel.open(file, WRITE);
      try {
        if (channel.tryLock(0, OWN_PID, false) == null) {
          return Optional.empty();
        }
        HELD_HERE.add(file);
        return Optional.of(new LockFile(file, channel));
      } finally {
        if (!HELD_HERE.contains(file)) {
          channel.close();
        }
      }
    } catch (IOException e) {
      throw PrivateFolder.unusable(path, e);
    }
  }

  private static long firstFreeByte(FileChannel channel) throws IOException {
    long low = 0;
    long high = ABOVE_ANY_PID;
    while (low < high) {
      long middle = (low + high) / 2;
      try (FileLock probe = channel.tryLock(middle, 1, true)) {
        if (probe == null) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
    }
    return low;
  }

  /** The failure of waiting for any lock. A {@code pid} of 0 is an unknown holder. */
  public static RollcallException keptBy(long pid, Path file, Duration patience) {
    String kept = " has kept " + file + " locked for " + patience.toSeconds() + " s.";
    return ErrorCode.LOCKED.because(
        pid == 0 || pid == ABOVE_ANY_PID
            ? "Another process" + kept + " Look for one that is suspended, as by Ctrl-Z."
            : "Process %d%s If it is suspended, as by Ctrl-Z, resume it with `kill -CONT %1$d`, or end it."
                .formatted(pid, kept));
  }
}
