package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.home.Git;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a repository is known by in all its worktrees and clones. Git gives it no id, and no one
 * mark will do: a shallow clone lacks the first commit, and a repository may have no remote.
 *
 * @param name for people
 * @param folders hashes of its Git folder, and of those that it was cloned from on this machine
 * @param remotes hashes of each remote's {@code OWNER/NAME}. Hosts are left out: SSH has aliases.
 * @param root the start of its first commit's id, if it has that
 */
public record RepositoryMarks(
    String name, List<String> folders, List<String> remotes, @Nullable String root) {
  private static final int DIGITS = 16;
  private static final int REMOTES = 8;

  public RepositoryMarks {
    folders = List.copyOf(folders);
    remotes = List.copyOf(remotes);
    name = Text.excerpt(name, 64);
  }

  /** What can be told without running Git: enough to know the repository's other worktrees. */
  public static RepositoryMarks withoutGit(Worktree worktree) {
    Path git = worktree.gitFolder();
    Path named = git.endsWith(".git") ? git.getParent() : git;
    return new RepositoryMarks(
        Objects.toString(named == null ? null : named.getFileName(), "/"),
        List.of(markOf(git)),
        List.of(),
        null);
  }

  public static RepositoryMarks of(Worktree worktree) {
    RepositoryMarks local = withoutGit(worktree);
    List<String> folders = new ArrayList<>(local.folders());
    List<String> remotes = new ArrayList<>();
    List<String> urls =
        remotesOf(worktree)
            .lines()
            .filter(line -> line.contains("\t") && line.contains(" (fetch)"))
            .sorted((a, b) -> Boolean.compare(b.startsWith("origin\t"), a.startsWith("origin\t")))
            .limit(REMOTES)
            .map(line -> line.substring(line.indexOf('\t') + 1, line.lastIndexOf(" (fetch)")))
            .toList();
    for (String url : urls) {
      localFolder(worktree, url)
          .ifPresentOrElse(
              folder -> folders.add(markOf(folder)), () -> hosted(url).ifPresent(remotes::add));
    }
    return new RepositoryMarks(local.name(), folders, remotes, rootOf(worktree));
  }

  /** A folder's mark. Its file key tells it from one at the same path on another machine. */
  public static String markOf(Path folder) {
    try {
      return hash(folder + " " + Files.readAttributes(folder, BasicFileAttributes.class).fileKey());
    } catch (IOException gone) {
      return hash(folder.toString());
    }
  }

  boolean isSameAs(RepositoryMarks other) {
    if (!Collections.disjoint(folders, other.folders)) {
      return true;
    }
    if (root != null && other.root != null && !root.equals(other.root)) {
      return false;
    }
    if (remotes.isEmpty() || other.remotes.isEmpty()) {
      return root != null && other.root != null;
    }
    // Repositories that began as copies of one template share a first commit, and no remote.
    return !Collections.disjoint(remotes, other.remotes);
  }

  private static String remotesOf(Worktree worktree) {
    try {
      return new Git(worktree.top(), System.getenv()).run("remote", "-v");
    } catch (IOException e) {
      throw ErrorCode.BAD_FILE.because(
          "Git cannot read the repository at "
              + worktree.top()
              + ", or is not on the PATH. Run `git status` there to see why.",
          e);
    }
  }

  private static @Nullable String rootOf(Worktree worktree) {
    if (Files.exists(worktree.gitFolder().resolve("shallow"))) {
      return null;
    }
    try {
      return new Git(worktree.top(), System.getenv())
          .run("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
          .substring(0, DIGITS);
    } catch (IOException noCommitYet) {
      return null;
    }
  }

  private static Optional<Path> localFolder(Worktree worktree, String url) {
    try {
      Path folder = worktree.top().resolve(url.replaceFirst("^file://", "")).toRealPath();
      return Optional.of(
          Files.exists(folder.resolve(".git")) ? new Worktree(folder).gitFolder() : folder);
    } catch (IOException | InvalidPathException elsewhere) {
      return Optional.empty();
    }
  }

  private static Optional<String> hosted(String url) {
    try {
      return Optional.of(hash(Repository.parse(url).path()));
    } catch (RollcallException ofAnotherForm) {
      return Optional.empty();
    }
  }

  private static String hash(String text) {
    return Hex.sha256(text).substring(0, DIGITS);
  }
}
