package dev.rollcall.broker.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Files for their owner alone. Text is replaced whole or not at all. */
public final class PrivateFiles {
  private static final int LOCK_SECONDS = 10;

  private PrivateFiles() {}

  /** Without the byte-order mark and the white space that an editor may have added. */
  public static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8).replace("\uFEFF", "").strip();
    } catch (IOException e) {
      throw failed("read", file, e);
    }
  }

  /** Empty if there is no such file. */
  public static <T> Optional<T> readJson(Path file, Class<T> type, String advice) {
    try {
      return Files.exists(file)
          ? Optional.of(Json.parse(Files.readAllBytes(file), type))
          : Optional.empty();
    } catch (IOException | RollcallException e) {
      throw ErrorCode.BAD_FILE.because("Cannot read " + file + ". " + advice, e);
    }
  }

  public static void write(Path folder, String name, String text) {
    try {
      // Temporary files are made owner-only.
      Path draft = Files.createTempFile(folder, name, ".new");
      try {
        Files.writeString(draft, text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        syncFolder(folder);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw failed("write", folder.resolve(name), e);
    }
  }

  /** Makes the folder if need be, and keeps other threads and processes out during a change. */
  public static synchronized <T> T changing(Path folder, Supplier<T> change) {
    try {
      if (Files.notExists(folder)) {
        Files.createDirectories(folder, ownerOnly(folder, "rwx------"));
        syncFolder(folder.toAbsolutePath().resolveSibling("."));
      }
      try (FileChannel lock = open(folder.resolve("lock"))) {
        await(lock, folder);
        return change.get();
      }
    } catch (IOException e) {
      throw failed("write", folder, e);
    }
  }

  private static void await(FileChannel lock, Path folder) throws IOException {
    long deadline = System.nanoTime() + SECONDS.toNanos(LOCK_SECONDS);
    while (lock.tryLock() == null) {
      if (System.nanoTime() - deadline > 0) {
        throw ErrorCode.LOCKED.because(
            "A broker or `rollcall invite` has held %s for %d seconds. If it is suspended, resume or end it."
                .formatted(folder.resolve("lock"), LOCK_SECONDS));
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(5));
    }
  }

  /** Makes the file if it is missing. At no moment can others open it. */
  static FileChannel open(Path file) throws IOException {
    Set<StandardOpenOption> options = Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    return FileChannel.open(file, options, ownerOnly(file, "rw-------"));
  }

  /** Makes a new name outlive a power cut. Only POSIX systems can, and only they need it. */
  static void syncFolder(Path folder) throws IOException {
    if (isPosix(folder)) {
      try (FileChannel names = FileChannel.open(folder.toAbsolutePath())) {
        names.force(true);
      }
    }
  }

  static boolean isPosix(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  /** Says what went wrong, where Java's own message would be only the path. */
  public static String reason(Exception failure) {
    if (failure instanceof NoSuchFileException) {
      return "there is no such file or folder";
    }
    return failure instanceof AccessDeniedException
        ? "permission denied"
        : String.valueOf(failure.getMessage());
  }

  private static FileAttribute<?>[] ownerOnly(Path path, String permissions) {
    return isPosix(path)
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
        }
        : new FileAttribute<?>[0];
  }

  private static RollcallException failed(String verb, Path file, IOException cause) {

    return ErrorCode.BAD_FILE.because(
        "Cannot "
            + verb
            + " "
            + file
            + ": "
            + reason(cause)
            + ". Check the path, its permissions and the free space.",
        cause);
  }
}
