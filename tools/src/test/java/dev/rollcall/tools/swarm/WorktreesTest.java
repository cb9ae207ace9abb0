package dev.rollcall.tools.swarm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Home;
import dev.rollcall.client.internal.home.Git;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seats in a real Git repository, which is Alice's folder. */
class WorktreesTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");
  private final SwarmFolder folder = new SwarmFolder(Home.at(alice.home()), "web");
  private final Worktrees worktrees =
      new Worktrees(
          folder,
          new Context(
              alice.env(), alice.folder(), InstantSource.system(), null, null, null, null, false));

  @BeforeEach
  void makeRepository() throws Exception {
    shell(
        alice.folder(),
        """
        git init -q -b trunk; git config user.name Alice; git config user.email alice@example.org
        git config status.showUntrackedFiles no
        printf 'build\\nrollcall-home\\n' >.gitignore; mkdir app; echo 1 >app/a; git add .gitignore app; git commit -qm First""");
  }

  @Test
  void seatsWorkApartAndTheirResultsSayWhere() throws Exception {
    sandbox.startBroker();
    Team team = new Team(sandbox);
    team.init(alice, "--quota 2 --worktree --raise-after 0s");
    shell(alice.folder(), "echo 2 >app/a; git commit -qam Later");
    List<String> requests = team.post(2);
    try {
      assertThat(team.tickAfter(0)).containsExactly("launch seat-1", "launch seat-2");
      Worktrees.Entry first = folder.worktrees().get(0);
      Path tidy = Path.of(first.path());
      Path untidy = Path.of(folder.worktrees().get(1).path());
      assertThat(tidy.resolve("app/a")).hasContent("2");
      shell(tidy, "echo 3 >app/a; git commit -qam Work");
      shell(untidy, "echo draft >notes");
      team.seat("seat-1").ok("claim", requests.get(0));
      team.seat("seat-2").ok("claim", requests.get(1));

      String commit = git(tidy).run("rev-parse", "HEAD");
      assertThat(
              team.seat("seat-1").json("complete", requests.get(0), "Done").path("result").asText())
          .isEqualTo(
              "Done\n\nWorktree: branch %s, commit %s, all committed", first.branch(), commit);
      team.seat("seat-2").ok("complete", requests.get(1), "Nearly");
      shell(untidy, "echo draft >more");
      team.seat("seat-2").ok("complete", requests.get(1), "Nearly");
      assertThat(alice.as("boss").ok("inbox").out()).contains(commit, "uncommitted work in 1 file");

      assertThat(alice.ok("swarm", "web", "stop").err()).contains(untidy + " (", "is kept");
      alice.ok("swarm", "web", "forget");
      assertThat(tidy).doesNotExist();
      assertThat(git(alice.folder()).run("rev-parse", first.branch())).isEqualTo(commit);
      assertThat(untidy.resolve("notes")).hasContent("draft");
    } finally {
      Team.endSeats(alice);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      echo 2 >a                                                | uncommitted work
      touch new                                                | uncommitted work
      touch build                                              | Git ignores
      git checkout -q --detach; echo 2 >a; git commit -qam Two | on no branch
      git update-index --assume-unchanged a; echo 2 >a         | overlook
      git update-index --skip-worktree a; echo 2 >a            | overlook
      echo 2 >a; git commit -qam Two; git rebase -x false @^   | rebase
      git worktree lock ..                                     | locked""")
  void oneThatHoldsAnythingIsKept(String work, String why) throws Exception {
    Path place = make("one");
    shell(place, work + " || :");
    worktrees.tidy();
    assertThat(place).exists();
    assertThat(folder.worktrees())
        .singleElement()
        .satisfies(it -> assertThat(it.kept()).contains(why));
  }

  @Test
  void aKeptOneGoesOnceItIsCleanAndSoDoesItsUnusedBranch() throws Exception {
    Path draft = Files.createFile(make("one").resolve("draft"));
    worktrees.tidy();
    Files.delete(draft);
    worktrees.tidy();
    assertThat(draft.getParent()).doesNotExist();
    assertThat(git(alice.folder()).run("branch")).isEqualTo("* trunk");
  }

  @Test
  void theNextSeatTakesOverOneWithOnlyIgnoredFiles() throws Exception {
    Path place = make("one");
    shell(place, "touch build; echo 2 >a; git commit -qam Two");
    worktrees.tidy();

    assertThat(make("two")).isEqualTo(place);
    assertThat(make("three")).isNotEqualTo(place);
    assertThat(place.resolve("build")).exists();
    assertThat(place.resolve("a")).hasContent("1");
    assertThat(git(place).branch()).isEqualTo("rollcall/two");
    assertThat(git(place).run("show", "rollcall/one:app/a")).isEqualTo("2");
  }

  @Test
  void initRefusesAFolderWithoutACommit() throws Exception {
    shell(alice.folder(), "git checkout -q --orphan empty");
    assertThat(
            alice
                .run("swarm", "web", "init", "--quota", "1", "--worktree", "--", "true")
                .exited(2)
                .err())
        .contains("needs a Git checkout with a commit");
  }

  private Path make(String session) throws IOException {
    Path app = alice.folder().resolve("app");
    return worktrees.make(
        new Seat("seat-1", session, "here", 0, false, 0, 0), app, worktrees.baseIn(app));
  }

  private Git git(Path place) {
    return new Git(place, alice.env());
  }

  private void shell(Path place, String script) throws IOException, InterruptedException {
    ProcessBuilder shell =
        new ProcessBuilder("sh", "-ec", script).directory(place.toFile()).redirectErrorStream(true);
    shell.environment().clear();
    shell.environment().putAll(alice.env());
    Process process = shell.start();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(said).isZero();
  }
}
