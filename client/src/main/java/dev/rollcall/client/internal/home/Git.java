package dev.rollcall.client.internal.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.internal.concurrent.Daemons;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The user's own {@code git}, run in one folder. */
public record Git(Path folder, Map<String, String> environment) {
  private static final long PATIENCE_MINUTES = 5;

  /** Without the variables, set in a Git hook for one, that would lead Git away from its folder. */
  public static Map<String, String> followingTheFolder(Map<String, String> environment) {
    Map<String, String> rest = new HashMap<>(environment);
    List.of("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR").forEach(rest::remove);
    return rest;
  }

  /** Returns what it printed, without the last line's end, or throws its complaint. */
  public String run(String... arguments) throws IOException {
    List<String> command =
        Stream.concat(Stream.of("git", "--no-optional-locks"), Stream.of(arguments)).toList();
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().clear();
    builder.environment().putAll(followingTheFolder(environment));
    Process git = builder.start();
    git.getOutputStream().close();
    CompletableFuture<String> out = read(git.getInputStream());
    CompletableFuture<String> err = read(git.getErrorStream());
    try {
      CompletableFuture.allOf(git.onExit(), out, err)
          .orTimeout(PATIENCE_MINUTES, TimeUnit.MINUTES)
          .join();
    } catch (CompletionException e) {
      git.destroy();
      throw new IOException("git " + arguments[0] + " did not finish.", e);
    }
    if (git.exitValue() != 0) {
      throw new IOException(
          "git " + arguments[0] + " failed: " + err.join().strip().replaceAll("\\s+", " "));
    }
    return out.join().replaceFirst("\n\\z", "");
  }

  /** Empty on a detached HEAD. */
  public String branch() throws IOException {
    return run("branch", "--show-current");
  }

  /**
   * How many files are changed or new, whatever the user's settings hide from {@code git status}.
   */
  public long uncommittedFiles() throws IOException {
    return run("status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none")
        .lines()
        .count();
  }

  private static CompletableFuture<String> read(InputStream stream) {
    return CompletableFuture.supplyAsync(
        () -> {
          try (stream) {
            return new String(stream.readAllBytes(), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        new Daemons("git")::start);
  }
}
