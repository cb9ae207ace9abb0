package dev.rollcall.tools.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Repository;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The repositories that a checkout's git remotes name. */
public final class Remotes {
  private Remotes() {}

  /** {@code origin} first. Git itself is asked, since only it knows includes and rewritten URLs. */
  public static List<Repository> of(Path folder, Map<String, String> environment)
      throws InterruptedException {
    List<Repository> found =
        ask(folder, environment)
            .lines()
            .sorted(Comparator.comparing(line -> !line.startsWith("origin\t")))
            .map(line -> line.split("\\s+"))
            .filter(fields -> fields.length > 1)
            .flatMap(fields -> repository(fields[1]).stream())
            .distinct()
            .toList();
    if (found.isEmpty()) {
      throw ErrorCode.UNKNOWN_PROJECT.because(
          "No git remote in "
              + folder
              + " names a repository to find a project by. Name the project.");
    }
    return found;
  }

  private static String ask(Path folder, Map<String, String> environment)
      throws InterruptedException {
    ProcessBuilder git =
        new ProcessBuilder("git", "remote", "-v")
            .directory(folder.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    git.environment().clear();
    git.environment().putAll(environment);
    try {
      Process process = git.start();
      String remotes = new String(process.getInputStream().readAllBytes(), UTF_8);
      process.waitFor();
      return remotes;
    } catch (IOException e) {
      throw ErrorCode.UNKNOWN_PROJECT.because(
          "git cannot be run, so the project cannot be found from its remote. Name the project.",
          e);
    }
  }

  private static Optional<Repository> repository(String url) {
    try {
      return Optional.of(Repository.parse(url));
    } catch (RollcallException suchAsALocalPath) {
      return Optional.empty();
    }
  }
}
