package dev.rollcall.tools.hosts.settings;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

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

  /** The change that gives the file this content. No content removes it. */
  public Change becomes(String text, List<String> details) {
    return new Change(path, details, () -> write(text));
  }

  private String mark() {
    return saved.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  }

  private void write(String text) throws IOException {
    if (text.isEmpty() && !Files.isSymbolicLink(path)) {
      Files.deleteIfExists(path);
      return;
    }
    String content = mark() + (saved.contains("\r\n") ? text.replace("\n", "\r\n") : text);
    if (!Files.exists(path)) {
      Files.createDirectories(path.getParent());
      Files.writeString(path, content);
      return;
    }
    // A running host may read the file at any moment, and must never find half of it.
    Path target = path.toRealPath();
    Path draft = Files.createTempFile(target.getParent(), ".rollcall", ".tmp");
    try {
      Files.writeString(draft, content);
      Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
