package dev.rollcall.client.internal.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * A folder of owner-only files that many processes share. A file is replaced whole or not at all.
 */
public record PrivateFolder(Path path) {
  private static final Duration LOCK_PATIENCE = Duration.ofSeconds(10);

  public PrivateFolder child(String name) {
    return new PrivateFolder(path.resolve(name));
  }

  /** Reads a file that never changes, making it first if this is the first process to ask. */
  public String readOrCreate(String name, Supplier<String> content) {
    Path file = path.resolve(name);
    if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      locked(
          () -> {
            if (!Files.exists(file)) {
              replace(name, content.get());
            }
            return file;
          });
    }
    return read(name);
  }

  public String read(String name) {
    Path file = path.resolve(name);
    try {
      return new String(Files.readAllBytes(file), UTF_8).replace("\uFEFF", "");
    } catch (IOException e) {
      throw unusable(file, e);
    }
  }

  /** Makes an empty file unless there is one, and returns its path. */
  public Path touch(String name) {
    Path file = path.resolve(name);
    try {
      if (!Files.exists(file)) {
        create();
        Files.createFile(file, permissions("rw-------"));
      }
      return file;
    } catch (FileAlreadyExistsException madeMeanwhile) {
      return file;
    } catch (IOException e) {
      throw unusable(file, e);
    }
  }

  /** Writes a file and syncs it. A link is followed, so that a file kept elsewhere stays there. */
  public void replace(String name, String content) {
    Path file = path.resolve(name);
    try {
      create();
      Path target = Files.exists(file) ? file.toRealPath() : file;
      Path draft =
          Files.createTempFile(target.resolveSibling("."), name, ".tmp", permissions("rw-------"));
      try {
        Files.writeString(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
      if (isPosix()) {
        // The new name is durable only once its folder is synced.
        try (FileChannel folder = FileChannel.open(target.resolveSibling("."))) {
          folder.force(true);
        }
      }
    } catch (IOException e) {
      throw unusable(file, e);
    }
  }

  public void delete(String name) {
    try {
      Files.deleteIfExists(path.resolve(name));
    } catch (IOException e) {
      throw unusable(path.resolve(name), e);
    }
  }

  /** Runs while no other thread or process does so for this folder. Calls must not nest. */
  public <T> T locked(Supplier<T> action) {
    LockFile lock = LockFile.take(touch("lock"), LOCK_PATIENCE);
    try (lock) {
      return action.get();
    }
  }

  /** Stays the same when the folder is moved within its disk, and differs in every copy. */
  public String fingerprint() {
    String random = readOrCreate("home.id", () -> Hex.random(16)).strip();
    Path file = path.resolve("home.id");
    try {
      Object inode = isPosix() ? Files.getAttribute(file, "unix:ino") : "";
      return random
          + " "
          + inode
          + " "
          + Files.readAttributes(file, BasicFileAttributes.class).creationTime().toMillis();
    } catch (IOException e) {
      throw unusable(file, e);
    }
  }

  public static RollcallException unusable(Path file, IOException cause) {
    String reason = String.valueOf(cause.getMessage());
    if (cause instanceof NoSuchFileException && reason.equals(file.toString())) {
      return ErrorCode.BAD_FILE.because(file + " does not exist. Check the path.", cause);
    }
    if (cause instanceof AccessDeniedException) {
      reason = "permission denied for " + reason;
    } else if (cause instanceof NoSuchFileException) {
      reason = reason + " does not exist";
    } else if (cause instanceof FileSystemException refusal && refusal.getReason() != null) {
      reason = refusal.getReason();
    }
    return ErrorCode.BAD_FILE.because(
        "Cannot use "
            + file
            + ": "
            + reason
            + ". Check the path, its permissions and the free space.",
        cause);
  }

  private void create() throws IOException {
    if (Files.isRegularFile(path)) {
      throw new IOException(path + " is a file, where a folder is needed");
    }
    if (!Files.isDirectory(path)) {
      Files.createDirectories(path, permissions("rwx------"));
    }
  }

  private FileAttribute<?>[] permissions(String mode) {
    return isPosix()
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))
        }
        : new FileAttribute<?>[0];
  }

  private boolean isPosix() {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }
}
