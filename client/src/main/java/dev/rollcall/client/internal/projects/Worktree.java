package dev.rollcall.client.internal.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.PathPattern;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A folder in which Git keeps a repository's files, and how paths are spelled from there.
 *
 * @param top with no symbolic link in it
 */
public record Worktree(Path top) {
  /**
   * Something in a worktree.
   *
   * @param name from its top, with forward slashes. A folder's ends in one; the top's is empty.
   */
  public record Place(Worktree worktree, String name) {}

  /** Where a file is or would be, in the innermost worktree. Empty if it is in none. */
  public static Optional<Place> locate(Path file) {
    Path real = real(file.toAbsolutePath().normalize());
    for (Path top = real; top != null; top = top.getParent()) {
      if (top.resolve(".git").toFile().exists()) {
        String name = top.relativize(real).toString().replace(File.separatorChar, '/');
        boolean isFolder = !name.isEmpty() && real.toFile().isDirectory();
        return Optional.of(
            new Place(new Worktree(top), PathPattern.composed(isFolder ? name + "/" : name)));
      }
    }
    return Optional.empty();
  }

  /** A pattern as it is typed in a folder. Its name is then a {@link PathPattern}'s text. */
  public static Place ofPattern(Path folder, String typed) {
    String text = Naming.strip(typed).replace(File.separatorChar, '/');
    if (text.isEmpty() || text.startsWith(":")) {
      throw ErrorCode.BAD_REQUEST.because(
          Json.string(Text.excerpt(typed, 80))
              + " is no pattern. Give a path or a glob, such as src/ or docs/**/*.md.");
    }
    Worktree here =
        locate(folder)
            .orElseThrow(
                () ->
                    ErrorCode.BAD_REQUEST.because(
                        folder
                            + " is in no Git repository, and files are reserved from a repository's root. Work in a checkout."))
            .worktree();
    try {
      // A file that is named like a glob, as app/[id].js is, means itself.
      boolean plain =
          PathPattern.plainLength(text) == text.length()
              || (!text.contains("*") && new File(folder.toFile(), text).exists());
      int split = plain ? text.length() : text.lastIndexOf('/', PathPattern.plainLength(text)) + 1;
      Place start =
          locate(folder.resolve(text.substring(0, split)))
              .filter(place -> place.worktree().top().startsWith(here.top()))
              .orElseThrow(() -> leaves(text, here));
      String name = PathPattern.escape(start.name());
      boolean needsSlash = (!plain || text.endsWith("/")) && !name.isEmpty() && !name.endsWith("/");
      String pattern =
          name + (needsSlash ? "/" : "") + text.substring(split).replaceAll("/(\\.?/)+", "/");
      return new Place(
          start.worktree(), PathPattern.parse(pattern.isEmpty() ? "**" : pattern).toString());
    } catch (InvalidPathException e) {
      throw ErrorCode.BAD_REQUEST.because(
          "A pattern names no possible file: " + e.getReason() + ". Give a path or a glob.", e);
    }
  }

  /** The folder that all the repository's worktrees share. */
  Path gitFolder() {
    Path git = top.resolve(".git");
    try {
      if (Files.isRegularFile(git)) {
        git = top.resolve(Files.readString(git).replaceFirst("^gitdir:", "").strip());
      }
      Path common = git.resolve("commondir");
      return (Files.exists(common) ? git.resolve(Files.readString(common).strip()) : git)
          .toRealPath();
    } catch (IOException | InvalidPathException unreadable) {
      return git;
    }
  }

  private static RollcallException leaves(String pattern, Worktree worktree) {
    return ErrorCode.BAD_REQUEST.because(
        Json.string(Text.excerpt(pattern, 80))
            + " leaves the repository at "
            + worktree.top()
            + ". Give a path inside it.");
  }

  /** Follows the links in as much of a path as exists. */
  private static Path real(Path path) {
    Path existing = path;
    while (existing.getParent() != null && !existing.toFile().exists()) {
      existing = existing.getParent();
    }
    try {
      return existing.toRealPath().resolve(existing.relativize(path));
    } catch (IOException gone) {
      return path;
    }
  }
}
