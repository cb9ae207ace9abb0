package dev.rollcall.client.internal.presence;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The git checkout around a folder: the name of its top folder, and its branch. */
record Checkout(String name, @Nullable String branch) {
  private static final String BRANCH = "ref: refs/heads/";
  private static final String LINK = "gitdir:";

  /** Reads git's files, since this runs at every heartbeat and git may not be installed. */
  static Checkout around(Path folder) {
    for (Path top = folder; top != null && top.getFileName() != null; top = top.getParent()) {
      if (Files.exists(top.resolve(".git"))) {
        return new Checkout(top.getFileName().toString(), branchIn(top));
      }
    }
    return new Checkout("", null);
  }

  private static @Nullable String branchIn(Path top) {
    try {
      Path git = top.resolve(".git");
      if (Files.isRegularFile(git)) {
        git = top.resolve(Files.readString(git).replace(LINK, "").strip());
      }
      String head = Files.readString(git.resolve("HEAD")).strip();
      // A repository in reftable format keeps a placeholder here.
      return head.startsWith(BRANCH) && !head.endsWith("/.invalid")
          ? head.substring(BRANCH.length())
          : null;
    } catch (IOException | InvalidPathException unreadable) {
      return null;
    }
  }
}
