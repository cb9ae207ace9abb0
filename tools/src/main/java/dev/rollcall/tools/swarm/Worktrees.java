package dev.rollcall.tools.swarm;

import dev.rollcall.client.internal.home.Git;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.swarm.SwarmFolder.SeatProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The Git worktrees of a swarm's seats. One is removed only when nothing in it would be lost. They
 * lie beside the checkout, where neither {@code git clean} nor {@code forget} reaches them.
 */
record Worktrees(SwarmFolder folder, Context context) {
  /** What a build leaves. It may not be deleted, but the next seat can work beside it. */
  private static final String IGNORED_FILES = "it has files that Git ignores";

  /**
   * One worktree.
   *
   * @param kept why it has outlived its seat
   */
  record Entry(
      String path,
      String checkout,
      String base,
      String branch,
      String session,
      @Nullable String kept) {
    Entry keptBecause(String why) {
      return new Entry(path, checkout, base, branch, session, why);
    }

    Optional<String> whyKept() {
      return Optional.ofNullable(kept)
          .map(why -> "The worktree %s (%s) is kept: %s.".formatted(path, branch, why));
    }
  }

  static void noteKept(SwarmFolder folder, Context context) {
    folder.worktrees().forEach(entry -> entry.whyKept().ifPresent(context::note));
  }

  /**
   * The branch that is checked out, or else HEAD. Refuses a folder where seats cannot have
   * worktrees.
   */
  String baseIn(Path place) {
    try {
      Git git = git(place);
      Path parent = parentFor(Path.of(git.run("rev-parse", "--show-toplevel")));
      if (git.run("rev-list", "-1", "--ignore-missing", "HEAD").isEmpty()) {
        throw new IOException("It has none yet.");
      }
      if (!Files.isWritable(Files.exists(parent) ? parent : parent.resolveSibling("."))) {
        throw new UsageException("--worktree needs to write to " + parent + ", and may not.");
      }
      String branch = git.branch();
      return branch.isEmpty() ? "HEAD" : "refs/heads/" + branch;
    } catch (IOException e) {
      throw new UsageException("--worktree needs a Git checkout with a commit. " + e.getMessage());
    }
  }

  /**
   * Gives a seat a new branch from the base, and returns the folder in it that matches this one.
   */
  Path make(Seat seat, Path place, String base) throws IOException {
    Git git = git(place);
    Path checkout = Path.of(git.run("rev-parse", "--show-toplevel"));
    String commit = git.run("rev-parse", "--verify", base + "^{commit}");
    String branch = "rollcall/" + plain(seat.session());
    Path path = takeOver(checkout, branch, commit).orElse(null);
    boolean isNew = path == null;
    if (path == null) {
      path = parentFor(checkout).resolve(plain(seat.session()));
    }
    // On record first, so that a controller that is killed now leaves none unaccounted for.
    String name = path.toString();
    List<Entry> entries = new ArrayList<>(folder.worktrees());
    entries.removeIf(entry -> entry.path().equals(name));
    entries.add(new Entry(name, checkout.toString(), base, branch, seat.session(), null));
    folder.setWorktrees(entries);
    if (isNew) {
      git.run("worktree", "add", "--quiet", "-b", branch, name, commit);
    }
    return Files.createDirectories(path.resolve(git.run("rev-parse", "--show-prefix")));
  }

  /** Removes those whose seats are gone, or notes why not. */
  void tidy() {
    Set<String> seated =
        folder.seats().stream().map(SeatProcess::session).collect(Collectors.toSet());
    List<Entry> left = new ArrayList<>();
    for (Entry entry : folder.worktrees()) {
      if (seated.contains(entry.session())) {
        left.add(entry);
      } else {
        remove(entry).map(entry::keptBecause).ifPresent(left::add);
      }
    }
    folder.setWorktrees(left);
  }

  /** Otherwise each seat that built anything would leave a worktree behind. */
  private Optional<Path> takeOver(Path checkout, String branch, String commit) {
    for (Entry entry : folder.worktrees()) {
      Path path = Path.of(entry.path());
      try {
        if (IGNORED_FILES.equals(entry.kept())
            && entry.checkout().equals(checkout.toString())
            && loss(path).equals(Optional.of(IGNORED_FILES))) {
          git(path).run("checkout", "--quiet", "--no-overwrite-ignore", "-b", branch, commit);
          dropBranchIfMerged(entry);
          return Optional.of(path);
        }
      } catch (IOException unfit) {
        // It stays as it is, and the seat gets another.
      }
    }
    return Optional.empty();
  }

  /** Says why, if it did not. */
  private Optional<String> remove(Entry entry) {
    Path path = Path.of(entry.path());
    try {
      if (!Files.notExists(path)) {
        Optional<String> loss = loss(path);
        if (loss.isPresent()) {
          return loss;
        }
        git(Path.of(entry.checkout())).run("worktree", "remove", entry.path());
      }
      dropBranchIfMerged(entry);
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()).replaceFirst("\\.$", ""));
    }
  }

  /** What would be lost with a worktree. Git's own check misses all but the first. */
  private Optional<String> loss(Path path) throws IOException {
    Git git = git(path);
    long files = git.uncommittedFiles();
    if (files > 0) {
      return Optional.of("it has uncommitted work in " + Units.count(files, "file"));
    }
    Path own = Path.of(git.run("rev-parse", "--absolute-git-dir"));
    if (Files.exists(own.resolve("rebase-merge")) || Files.exists(own.resolve("rebase-apply"))) {
      return Optional.of("a rebase is under way");
    }
    if (git.run("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads", "refs/tags")
        .isEmpty()) {
      return Optional.of("its last commit is on no branch");
    }
    // Any other letter is for --assume-unchanged or --skip-worktree.
    for (String file : git.run("ls-files", "-v", "-z").split("\0", -1)) {
      if (file.length() > 2
          && !file.startsWith("H")
          && Files.exists(path.resolve(file.substring(2)))) {
        return Optional.of("Git was told to overlook changes to some of its files");
      }
    }
    return git.run("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
            .isEmpty()
        ? Optional.empty()
        : Optional.of(IGNORED_FILES);
  }

  private void dropBranchIfMerged(Entry entry) {
    Git git = git(Path.of(entry.checkout()));
    try {
      git.run("merge-base", "--is-ancestor", "refs/heads/" + entry.branch(), entry.base());
      git.run("branch", "--delete", "--force", entry.branch());
    } catch (IOException unmergedOrGone) {
      // It stays for whoever merges it.
    }
  }

  private Git git(Path place) {
    return new Git(place, context.env());
  }

  private static Path parentFor(Path checkout) {
    return checkout.resolveSibling(checkout.getFileName() + ".worktrees");
  }

  /** A project's name may have what a branch's may not. */
  private static String plain(String session) {
    return session.replaceAll("[^\\w-]", "-");
  }
}
