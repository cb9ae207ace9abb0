package dev.rollcall.client.internal.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.stream.Stream;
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
  static RepositoryMarks withoutGit(Worktree worktree) {
    Path git = worktree.gitFolder();
    Path named = git.endsWith(".git") ? git.getParent() : git;
    return new RepositoryMarks(
        Objects.toString(named == null ? null : named.getFileName(), "/"),
        List.of(markOf(git)),
        List.of(),
        null);
  }

  static RepositoryMarks of(Worktree worktree) {
    RepositoryMarks local = withoutGit(worktree);
    List<String> folders = new ArrayList<>(local.folders());
    List<String> remotes = new ArrayList<>();
    List<String> urls =
        git(worktree, "remote", "-v")
            .orElseThrow(
                () ->
                    ErrorCode.BAD_FILE.because(
                        "Git cannot read the repository at "
                            + worktree.top()
                            + ". Run `git status` there to see why."))
            .stream()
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
    boolean shallow = Files.exists(worktree.gitFolder().resolve("shallow"));
    Optional<List<String>> roots =
        shallow
            ? Optional.empty()
            : git(worktree, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--");
    return new RepositoryMarks(
        local.name(),
        folders,
        remotes,
        roots.stream()
            .flatMap(List::stream)
            .map(id -> id.substring(0, DIGITS))
            .findFirst()
            .orElse(null));
  }

  /** A folder's mark. Its file key tells it from one at the same path on another machine. */
  static String markOf(Path folder) {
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

  /** Empty if Git says no. */
  private static Optional<List<String>> git(Worktree worktree, String... arguments) {
    ProcessBuilder git =
        new ProcessBuilder(Stream.concat(Stream.of("git"), Stream.of(arguments)).toList())
            .directory(worktree.top().toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    // One of Git's hooks has these set for its own repository.
    git.environment().keySet().removeAll(List.of("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"));
    try {
      Process process = git.start();
      process.getOutputStream().close();
      List<String> lines =
          new String(process.getInputStream().readAllBytes(), UTF_8).lines().toList();
      return process.waitFor() == 0 ? Optional.of(lines) : Optional.empty();
    } catch (IOException e) {
      throw ErrorCode.BAD_FILE.because(
          "Reservations need git, which cannot be run. Put it on the PATH.", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorCode.CLOSED.because("Interrupted while asking git.", e);
    }
  }
}
