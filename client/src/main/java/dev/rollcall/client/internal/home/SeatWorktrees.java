package dev.rollcall.client.internal.home;

import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where the seats of a bot's home work, so that their results can say so. It is a file because
 * hosts keep unknown variables from their MCP servers.
 */
public record SeatWorktrees(HomeFolder home) {
  private static final String LAST_LINE = "(\\A|\n\n)Worktree: .*\\z";

  /** Null says that the seat has none. */
  public void assign(String seat, @Nullable Path worktree) {
    String path = worktree == null ? null : worktree.toString();
    if (!Objects.equals(path, of(seat))) {
      file().edit(json -> json.withObjectProperty("seats").put(seat, path));
    }
  }

  /** The result, with a last line on the agent's worktree if it has one. */
  public String addTo(String result, String agent) {
    String worktree = home.isBot() ? of(agent) : null;
    return worktree == null
        ? result
        : result
            + (result.isEmpty() ? "" : "\n\n")
            + "Worktree: "
            + describe(new Git(Path.of(worktree), home.environment()));
  }

  /** Whether a stored result is this one, however its worktree stood. */
  public static boolean isSame(String stored, String result) {
    return stored.equals(result) || stored.replaceFirst(LAST_LINE, "").equals(result);
  }

  private static String describe(Git git) {
    try {
      String branch = git.branch();
      long files = git.uncommittedFiles();
      return "%s, commit %s, %s"
          .formatted(
              branch.isEmpty() ? "no branch" : "branch " + branch,
              git.run("rev-parse", "HEAD"),
              files == 0
                  ? "all committed"
                  : "uncommitted work in " + files + (files == 1 ? " file" : " files"));
    } catch (IOException e) {
      return "unknown. " + e.getMessage();
    }
  }

  private @Nullable String of(String seat) {
    return file().parse(json -> Json.optionalText(json.path("seats"), seat));
  }

  private JsonFile file() {
    return JsonFile.versioned(home.files(), "worktrees.json", 1);
  }
}
