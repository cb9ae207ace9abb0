package dev.rollcall.tools.projects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.projects.Repository;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Remotes as people have them, read by the real git and ssh. */
class RemotesTest {
  @TempDir Path folder;

  @Test
  void anSshAliasStandsForItsHost() throws Exception {
    Files.writeString(
        folder.resolve("ssh-config"),
        """
    Host github.com-work my_lab
      User git
    Host github.com-work
      HostName ssh.github.com
    Host my_lab
      HostName gitlab.com
    """);
    git("init", "-q");
    git("remote", "add", "origin", "git@github.com-work:acme/shop.git");
    git("remote", "add", "port", "ssh://git@ssh.github.com:443/acme/fork.git");
    git("remote", "add", "work", "ssh://my_lab/acme/lab.git");

    assertThat(Remotes.of(folder, environment()))
        .map(Repository::toString)
        .containsExactly(
            "https://github.com/acme/shop",
            "https://github.com-work/acme/shop",
            "https://github.com/acme/fork",
            "https://gitlab.com/acme/lab");
  }

  @Test
  void whereGitRefusesItsReasonIsShown() throws Exception {
    git("init", "-q");
    Files.writeString(folder.resolve(".git/config"), "[broken");

    assertThatThrownBy(() -> Remotes.of(folder, environment()))
        .hasMessageContaining("bad config line");
  }

  private Map<String, String> environment() {
    return Map.of(
        "PATH",
        System.getenv("PATH"),
        "HOME",
        folder.toString(),
        "GIT_SSH_COMMAND",
        "ssh -F ssh-config");
  }

  private void git(String... arguments) throws Exception {
    List<String> command = Stream.concat(Stream.of("git"), Stream.of(arguments)).toList();
    assertThat(new ProcessBuilder(command).directory(folder.toFile()).start().waitFor()).isZero();
  }
}
