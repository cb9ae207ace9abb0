package dev.rollcall.broker.internal.storage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * An empty file for its owner alone, in a folder that goes away with whatever is left in it, even
 * when the program is interrupted.
 */
public final class ScratchFile implements AutoCloseable {
  private final Path folder;
  private final Path path;

  private ScratchFile(Path folder) throws IOException {
    this.folder = folder;
    this.path = Files.createTempFile(folder, "copy", ".db");
    folder.toFile().deleteOnExit();
    for (String suffix : List.of("", "-journal", "-wal", "-shm", "-lock")) {
      folder.resolve(path.getFileName() + suffix).toFile().deleteOnExit();
    }
  }

  /** On the same disk, so that it can be renamed into place. */
  public static ScratchFile beside(Path target) throws IOException {
    Path parent = requireNonNull(target.toAbsolutePath().getParent());
    if (!Files.isDirectory(parent)) {
      Files.createDirectories(parent);
    }
    return new ScratchFile(Files.createTempDirectory(parent, ".rollcall-copy-"));
  }

  /** The system's folder is the second choice, since it is often small. */
  public static ScratchFile near(Path source) throws IOException {
    return Files.isWritable(source.toAbsolutePath().getParent())
        ? beside(source)
        : new ScratchFile(Files.createTempDirectory("rollcall-copy-"));
  }

  public Path path() {
    return path;
  }

  @Override
  public void close() throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path left : files) {
        Files.delete(left);
      }
    }
    Files.delete(folder);
  }
}
