package dev.rollcall.tools.hosts.settings;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Objects;

/** A text file of the user's. Rewriting keeps its link, mode, line ends and byte-order mark. */
public final class SettingsFile {
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private final Path path;
  private final String saved;

  private SettingsFile(Path path, String saved) {
    this.path = path;
    this.saved = saved;
  }

  /** A missing file reads as an empty one. */
  public static SettingsFile read(Path path) throws IOException {
    try {
      return new SettingsFile(path, Files.readString(path));
    } catch (NoSuchFileException e) {
      return new SettingsFile(path, "");
    } catch (CharacterCodingException e) {
      throw new SettingsFile(path, "").unusable("It is not UTF-8 text.");
    }
  }

  public Path path() {
    return path;
  }

  /** The content, with plain line ends. */
  public String text() {
    return saved.substring(mark().length()).replace("\r\n", "\n");
  }

  public RollcallException unusable(String why) {
    return ErrorCode.BAD_FILE.because(
        "Cannot edit " + path + ". " + why + " Nothing was changed. Mend it, then try again.");
  }

  public String switchesHooksOff(String setting) {
    return "Hooks are switched off by "
        + setting
        + " in "
        + path
        + ", so Rollcall cannot follow the agent's turns.";
  }

  /** The change that gives the file this content. No content removes it. */
  public FileChange becomes(String text, List<String> details, String addition) {
    return new FileChange(path, details, addition, () -> write(text));
  }

  /** A file that was made read-only is left alone, even by a user who could write it. */
  static boolean isWritable(Path path) throws IOException {
    Path existing = target(path);
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    PosixFileAttributeView posix =
        Files.getFileAttributeView(existing, PosixFileAttributeView.class);
    return Files.isWritable(existing)
        && (posix == null
            || posix.readAttributes().permissions().contains(PosixFilePermission.OWNER_WRITE));
  }

  /** Where a link leads, even if nothing is there yet. */
  private static Path target(Path path) throws IOException {
    if (Files.exists(path)) {
      return path.toRealPath();
    }
    return Files.isSymbolicLink(path) ? path.resolveSibling(Files.readSymbolicLink(path)) : path;
  }

  private String mark() {
    return saved.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  }

  private void write(String text) throws IOException {
    if (text.isEmpty() && !Files.isSymbolicLink(path) && path.toFile().delete()) {
      return;
    }
    // A file that cannot be removed must still be one that its host can read.
    String whole = text.isEmpty() && path.toString().endsWith(".json") ? "{}\n" : text;
    String content = mark() + (saved.contains("\r\n") ? whole.replace("\n", "\r\n") : whole);
    Path target = target(path);
    if (!Files.exists(target)) {
      Files.createDirectories(target.getParent());
    } else if (replace(target, content)) {
      return;
    }
    Files.writeString(target, content);
  }

  /**
   * Swaps the file at one stroke, since a running host may read it at any moment. That cannot be
   * done in a read-only folder or to a mounted file, and would part a hard link from its twin.
   */
  private static boolean replace(Path target, String content) throws IOException {
    boolean unix = target.getFileSystem().supportedFileAttributeViews().contains("unix");
    if (!isWritable(Objects.requireNonNull(target.getParent()))
        || (unix && (int) Files.getAttribute(target, "unix:nlink") > 1)) {
      return false;
    }
    Path draft = target.resolveSibling(".rollcall-" + Hex.random(8) + ".tmp");
    try {
      Files.copy(target, draft, StandardCopyOption.COPY_ATTRIBUTES);
      Files.writeString(draft, content);
      try {
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        return true;
      } catch (FileSystemException mounted) {
        return false;
      }
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
