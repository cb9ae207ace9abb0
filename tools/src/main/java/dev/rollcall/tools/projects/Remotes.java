package dev.rollcall.tools.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Repository;
import dev.rollcall.tools.system.Programs;
import dev.rollcall.tools.system.Programs.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The repositories that a checkout's git remotes name. */
public final class Remotes {
  private static final Set<String> PUBLIC_SITES = Set.of("github.com", "gitlab.com");

  // The host of ssh://[USER@]HOST[:PORT]/PATH or of [USER@]HOST:PATH. It cannot pass for an option.
  private static final Pattern SSH_HOST =
      Pattern.compile(
          "(?:(?:git\\+)?ssh://(?:[^/@]*@)?(\\w[\\w.-]*)(?::\\d*)?/|(?:[^/@:]*@)?(\\w[\\w.-]*):(?!//))(.+)");

  private Remotes() {}

  /** {@code origin} first. Git itself is asked, since only it knows includes and rewritten URLs. */
  public static List<Repository> of(Path folder, Map<String, String> environment) {
    try {
      return find(folder, environment);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorCode.CLOSED.because("Interrupted while asking git.", e);
    }
  }

  private static List<Repository> find(Path folder, Map<String, String> environment)
      throws InterruptedException {
    List<Repository> found = new ArrayList<>();
    for (String url : urls(folder, environment)) {
      Optional<Repository> written = repository(url);
      Matcher ssh = SSH_HOST.matcher(url);
      if (ssh.matches() && written.filter(repo -> PUBLIC_SITES.contains(repo.host())).isEmpty()) {
        hostBehind(Objects.requireNonNullElse(ssh.group(1), ssh.group(2)), folder, environment)
            .flatMap(host -> repository(host + ":" + ssh.group(3)))
            .ifPresent(found::add);
      }
      // A server's own name may stand for its address in the settings of SSH, so it counts too.
      written.ifPresent(found::add);
    }
    if (found.isEmpty()) {
      throw ErrorCode.UNKNOWN_PROJECT.because(
          "No git remote in "
              + folder
              + " names a repository to find a project by. Name the project.");
    }
    return found.stream().distinct().toList();
  }

  private static List<String> urls(Path folder, Map<String, String> environment)
      throws InterruptedException {
    Output git =
        run(folder, environment, "git", "remote", "-v")
            .orElseThrow(
                () ->
                    ErrorCode.UNKNOWN_PROJECT.because(
                        "git cannot be run, so the project cannot be found from its remote. Name the project."));
    if (git.status() != 0) {
      throw ErrorCode.UNKNOWN_PROJECT.because(
          "No git remote in "
              + folder
              + " can be read. Name the project, or mend what git says: "
              + git.text().strip().replaceAll("\\s+", " "));
    }
    return git.text()
        .lines()
        .filter(line -> line.contains("\t"))
        .sorted(Comparator.comparing(line -> !line.startsWith("origin\t")))
        .map(line -> line.split("\\s+"))
        .filter(fields -> fields.length > 1)
        .map(fields -> fields[1])
        .distinct()
        .toList();
  }

  /** What an alias stands for. {@code ssh -G} prints its settings, and connects to nothing. */
  private static Optional<String> hostBehind(
      String alias, Path folder, Map<String, String> environment) throws InterruptedException {
    String ssh = environment.getOrDefault("GIT_SSH_COMMAND", "");
    return run(
            folder,
            environment,
            "sh",
            "-c",
            (ssh.isBlank() ? "ssh" : ssh) + " -G \"$1\"",
            "sh",
            alias)
        .stream()
        .flatMap(settings -> settings.text().lines())
        .filter(line -> line.startsWith("hostname "))
        .map(line -> line.substring("hostname ".length()).strip())
        .findFirst();
  }

  /** Empty if the program cannot be started. */
  private static Optional<Output> run(
      Path folder, Map<String, String> environment, String... command) throws InterruptedException {
    try {
      return Optional.of(
          Programs.run(
              Programs.builder(List.of(command), folder, environment).redirectErrorStream(true)));
    } catch (IOException e) {
      return Optional.empty();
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
