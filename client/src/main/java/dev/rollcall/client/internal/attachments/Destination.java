package dev.rollcall.client.internal.attachments;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.rollcall.client.Attachments.Fetched;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.ErrorCode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The folder of one fetch. Files are written under hidden names, and get their own only when all
 * are whole. Closing it removes whatever is not.
 */
final class Destination implements AutoCloseable {
  // At 4 bytes each, a name and its number stay within the 255 bytes that file systems take.
  private static final int STEM_CHARACTERS = 48;
  private static final int ENDING_CHARACTERS = 10;
  private static final Pattern UNSAFE =
      Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}<>:\"|?*$`]|^[-.~ ]|[. ]$");
  private static final Pattern WINDOWS_DEVICE =
      Pattern.compile("(?i)(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\\..*)?");

  private record Part(String name, Path draft) {}

  private final @Nullable Path chosen;
  private final Path spare;
  private final List<Part> parts = new ArrayList<>();
  private final List<Path> drafts = new ArrayList<>();
  private @Nullable Path folder;
  private boolean finished;

  /**
   * @param chosen null for a new folder
   * @param spare where that goes if the system's temporary folder lies in a repository
   */
  Destination(@Nullable Path chosen, Path spare) {
    this.chosen = chosen;
    this.spare = spare;
  }

  /** One plain name that is harmless on every system: no path, dot-file, option or device. */
  static String safeName(String name, int copy) {
    String last = name.substring(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
    String safe = UNSAFE.matcher(last).replaceAll("_");
    if (safe.isEmpty() || WINDOWS_DEVICE.matcher(safe).matches()) {
      safe = "_" + safe;
    }
    int dot = safe.lastIndexOf('.');
    int end = dot > 0 && safe.length() - dot <= ENDING_CHARACTERS ? dot : safe.length();
    String stem = safe.substring(0, end);
    if (stem.getBytes(UTF_8).length > 4 * STEM_CHARACTERS) {
      stem = stem.substring(0, stem.offsetByCodePoints(0, STEM_CHARACTERS)) + "_";
    }
    return stem + (copy == 1 ? "" : "-" + copy) + safe.substring(end);
  }

  /** Adds nothing if the writer throws. */
  void add(String name, Consumer<Consumer<byte[]>> writer) {
    try {
      Path draft = Files.createTempFile(folder(), ".rollcall-", ".part");
      drafts.add(draft);
      draft.toFile().deleteOnExit();
      try (OutputStream out = Files.newOutputStream(draft)) {
        writer.accept(bytes -> SealedCopies.write(out, bytes, draft));
      }
      parts.add(new Part(name, draft));
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  List<Fetched> finish() {
    List<Fetched> fetched = new ArrayList<>();
    try {
      for (Part part : parts) {
        fetched.add(new Fetched(part.name, Files.size(part.draft), place(part)));
      }
    } catch (IOException e) {
      throw unusable(e);
    }
    finished = true;
    return fetched;
  }

  @Override
  public void close() {
    drafts.forEach(draft -> draft.toFile().delete());
    if (!finished && chosen == null && folder != null) {
      folder.toFile().delete();
    }
  }

  /** Takes the first free name, or an earlier fetch's file if that is still the same. */
  private Path place(Part part) throws IOException {
    for (int copy = 1; ; copy++) {
      Path target = resolve(safeName(part.name, copy));
      try {
        // Creating claims the name in one step, and follows no link. A move alone would do neither.
        Files.createFile(target);
        return Files.move(part.draft, target, StandardCopyOption.ATOMIC_MOVE);
      } catch (FileAlreadyExistsException taken) {
        if (Files.isRegularFile(target, NOFOLLOW_LINKS)
            && Files.isReadable(target)
            && Files.mismatch(target, part.draft) < 0) {
          return target;
        }
      }
    }
  }

  private Path resolve(String name) throws IOException {
    try {
      return folder().resolve(name);
    } catch (InvalidPathException beyondTheLocale) {
      return folder().resolve(name.replaceAll("[^ -~]", "_"));
    }
  }

  private Path folder() throws IOException {
    if (folder == null) {
      folder =
          chosen == null
              ? Files.createTempDirectory(outsideRepositories(), "rollcall-")
              : made(chosen.toAbsolutePath());
    }
    return folder;
  }

  private Path outsideRepositories() throws IOException {
    for (Path candidate : List.of(Path.of(System.getProperty("java.io.tmpdir")), spare)) {
      Path real = made(candidate).toRealPath();
      if (Stream.iterate(real, Objects::nonNull, Path::getParent)
          .noneMatch(above -> Files.exists(above.resolve(".git")))) {
        return real;
      }
    }
    throw ErrorCode.BAD_FILE.because(
        "Both the temporary folder and the home lie in a repository. Name a folder for the files.");
  }

  private static Path made(Path folder) throws IOException {
    if (Files.isRegularFile(folder)) {
      throw new IOException("it is a file, where a folder is needed");
    }
    return Files.isDirectory(folder) ? folder : Files.createDirectories(folder);
  }

  private RuntimeException unusable(IOException cause) {
    return PrivateFolder.unusable(
        Objects.requireNonNullElse(folder, Objects.requireNonNullElse(chosen, spare)), cause);
  }
}
