package dev.rollcall.broker.internal.trust;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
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
import java.util.Set;
import java.util.function.Supplier;

/** Small text files for their owner alone, each replaced whole or not at all. */
public final class SecretFiles {
  private SecretFiles() {}

  /** Without the byte-order mark and the white space that an editor may have added. */
  public static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8).replace("\uFEFF", "").strip();
    } catch (IOException e) {
      throw failed("read", file, e);
    }
  }

  public static void write(Path folder, String name, String text) {
    try {
      // Temporary files are made owner-only.
      Path draft = Files.createTempFile(folder, name, ".new");
      try {
        Files.writeString(draft, text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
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
      }
      Set<StandardOpenOption> options = Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      try (FileChannel lock =
          FileChannel.open(folder.resolve("lock"), options, ownerOnly(folder, "rw-------"))) {
        lock.lock();
        return change.get();
      }
    } catch (IOException e) {
      throw failed("write", folder, e);
    }
  }

  private static FileAttribute<?>[] ownerOnly(Path path, String permissions) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix")
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
        }
        : new FileAttribute<?>[0];
  }

  private static RollcallException failed(String verb, Path file, IOException cause) {
    String reason =
        cause instanceof NoSuchFileException
            ? "there is no such file"
            : cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
    return ErrorCode.BAD_FILE.because("Cannot " + verb + " " + file + ": " + reason + ".", cause);
  }
}
