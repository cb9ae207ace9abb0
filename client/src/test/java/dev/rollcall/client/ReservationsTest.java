package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.EditGuard;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Reservations;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.swarm.Activity;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReservationsTest {
  @RegisterExtension final World world = new World();
  private final Path repo = world.folder.resolve("repo");
  private Rollcall alice;
  private Rollcall bob;
  private Project shop;
  private Agent api;
  private Agent web;

  @BeforeEach
  void twoAgentsAndARepository() throws Exception {
    shell(
        "git init -q repo; cd repo; mkdir -p src 'app/[id]'; touch src/a 'app/[id]/page'; git add .; git commit -qm One");
    alice = world.open(world.alice, "api");
    bob = world.open(world.bob, "web");
    Projects.of(alice).create("shop");
    shop = Projects.of(alice).named("shop");
    shop.invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    api = Projects.of(alice).join("shop", Joining.as("api"));
    web = Projects.of(bob).join("shop", Joining.as("web").withCaps(List.of("build")));
  }

  @Test
  void takesAllOrNoneRenewsAndGivesBack() {
    long first =
        api.reservations()
            .reserve(repo, List.of("src"), Duration.ofMinutes(5), "New totals")
            .get(0)
            .expires();

    RollcallException refusal =
        catchThrowableOfType(
            RollcallException.class, () -> reserve(web, repo, "README.md", "**/*.java"));
    assertThat(refusal.code()).isEqualTo(ErrorCode.RESERVED);
    assertThat(refusal)
        .hasMessageStartingWith(
            "api has reserved \"src/\" for 5 min more, and says \"New totals\".");
    assertThat(refusal.extras().get("conflicts")).isEqualTo(web.reservations().list());

    reserve(api, repo.resolve("src"), ".", "../*.md");
    assertThat(patterns()).containsExactly("*.md", "src/");
    Reservation renewed = shop.board().overview("totals").reservations().get(0);
    assertThat(renewed.expires()).isGreaterThan(first);
    assertThat(
            world
                .raw(world.alice)
                .call(Relay.Call.get("/api/projects/shop/reservations"), Map.class)
                .toString())
        .contains("api")
        .doesNotContain("src/", "totals", "\"repo\"");

    assertThat(web.reservations().unreserve(repo, List.of("src"))).isEmpty();
    assertThat(api.reservations().unreserve(repo, List.of("src"))).containsExactly(renewed);
    assertThat(patterns()).containsExactly("*.md");
    api.reservations().unreserve(repo, List.of());
    assertThat(patterns()).isEmpty();
  }

  @Test
  void oneThatRunsOutEndsNoWait() throws InterruptedException {
    api.reservations().reserve(repo, List.of("src"), Duration.ofMinutes(1), "");
    world.clock.advance(Duration.ofMinutes(2));

    assertThat(api.await(Duration.ZERO)).isEqualTo(Wake.TIMEOUT);
    assertThat(alice.quietNoticeIds()).hasSize(1);
    web.post("shop/api", "Review");
    assertThat(api.await(Duration.ZERO)).isEqualTo(Wake.REQUEST);
  }

  @Test
  void anAgentIsToldWhenSealingEndsThem() {
    Projects.of(alice).createReadable("site");
    api = Projects.of(alice).join("site", Joining.as("api"));
    reserve(api, repo, "src", "app");
    Projects.of(alice).named("site").seal();

    api.collect();
    assertThat(api.reservations().list()).isEmpty();
    assertThat(World.texts(World.inbox(alice)))
        .singleElement()
        .asString()
        .contains("ended when the project was sealed");
  }

  @Test
  void patternsAreKeptFromTheRootAndNeverLeaveIt() throws Exception {
    shell("ln -s .. repo/out; ln -s repo link");
    reserve(
        api,
        world.folder.resolve("link/app/[id]"),
        "*.js",
        " ../[id]/page ",
        "new/",
        repo + "/src/./a");
    assertThat(patterns())
        .containsExactly("app/\\[id]/*.js", "app/\\[id]/new/", "app/\\[id]/page", "src/a");
    assertThat(
            web.reservations()
                .covering(List.of(repo.resolve("app/[id]/x.js"), repo.resolve("app/i/page"))))
        .hasSize(1);

    for (String bad :
        List.of("..", "../repo2/*", "/etc/passwd", "out/x", "*/../../x", ":!src", " ")) {
      assertFails(ErrorCode.BAD_REQUEST, () -> reserve(web, repo, bad));
    }
    assertFails(ErrorCode.BAD_REQUEST, () -> reserve(web, world.folder, "repo/src"));
  }

  @Test
  void theyHoldInWorktreesAndClonesAndInNoOtherRepository() throws Exception {
    shell(
        """
        git -C repo commit -q --allow-empty -m Two; git -C repo worktree add -q ../tree
        git -C repo remote add origin https://code.example/team/shop.git
        git clone -q repo clone; git clone -q clone far
        git clone -q --depth 1 "file://$PWD/repo" shallow; git -C shallow remote set-url origin work:team/shop
        git clone -q repo template; git -C template remote set-url origin https://code.example/team/blog
        git init -q repo/src/nested; git init -q other; git -C other commit -q --allow-empty -m Other""");
    reserve(api, repo, "src/");

    for (String same : List.of("tree", "clone", "far", "shallow")) {
      assertFails(ErrorCode.RESERVED, () -> reserve(web, world.folder.resolve(same), "src/a"));
    }
    for (String other : List.of("template", "other", "repo/src/nested")) {
      reserve(web, world.folder.resolve(other), "src/a");
    }

    Reservations unjoined = Projects.of(world.open(world.alice, "cli")).board(null).reservations();
    unjoined.check(List.of(repo.resolve("src/a")));
    assertFails(
        ErrorCode.RESERVED, () -> unjoined.check(List.of(world.folder.resolve("tree/src/a"))));
  }

  @Test
  void ofThoseWhoRaceForOverlappingFilesExactlyOneWins() {
    List<Agent> racers =
        IntStream.range(0, 6)
            .mapToObj(
                i ->
                    Projects.of(world.open(world.alice, "r" + i)).join("shop", Joining.as("r" + i)))
            .toList();
    List<CompletableFuture<ErrorCode>> refusals =
        racers.stream()
            .map(
                racer ->
                    CompletableFuture.supplyAsync(
                        () -> {
                          String name = racer.joined().orElseThrow().name();
                          reserve(racer, repo, "own/" + name);
                          RollcallException lost =
                              catchThrowableOfType(
                                  RollcallException.class,
                                  () -> reserve(racer, repo, "src/*" + name + "*"));
                          return lost == null ? null : lost.code();
                        },
                        work -> new Thread(work).start()))
            .toList();

    assertThat(refusals.stream().map(CompletableFuture::join))
        .containsOnly(null, ErrorCode.RESERVED)
        .containsOnlyOnce((ErrorCode) null);
    assertThat(patterns()).hasSize(7);
  }

  @Test
  void theyEndWithTheirClaimTheirAgentAndTheirTime() {
    reserve(web, repo, "always");
    List<String> ids =
        IntStream.range(0, 3).mapToObj(i -> api.post("cap:build", "Part " + i).id()).toList();
    for (int i : List.of(2, 0, 1)) {
      web.claim(ids.get(i));
      reserve(web, repo, "part" + i);
    }
    web.complete(ids.get(0), "");
    assertThat(patterns()).containsExactly("always", "part1", "part2");
    web.release(ids.get(1));
    api.board().reassign(ids.get(2), null);
    assertThat(patterns()).containsExactly("always");
    web.leave();
    assertThat(patterns()).isEmpty();

    inbox(alice);
    api.reservations().reserve(repo, List.of("brief"), Duration.ofMinutes(5), "");
    Reservations copy = api.reservations();
    assertThat(copy.list()).hasSize(1);
    world.clock.advance(Duration.ofMinutes(6));
    api.collect();
    assertThat(texts(inbox(alice)))
        .containsOnlyOnce(
            "Your reservation of \"brief\" ran out. Reserve again if you still work there.");
    // By now the broker has forgotten that it ever was.
    world.clock.advance(Duration.ofMinutes(6));
    assertThat(copy.list()).isEmpty();
  }

  @Test
  void aDeclaredWaitKeepsThem() {
    api.reservations().reserve(repo, List.of("src"), Duration.ofMinutes(5), "");
    Swarms.of(alice).report(Activity.waiting(Duration.ofMinutes(25)));
    world.clock.advance(Duration.ofMinutes(20));
    api.heartbeat();
    assertThat(patterns()).containsExactly("src/");
    world.clock.advance(Duration.ofMinutes(10));
    assertThat(patterns()).isEmpty();
  }

  @Test
  void anEditIsStoppedOnceAndThenItsHolderIsTold() {
    List<Path> file = List.of(repo.resolve("src/a"));
    try (EditGuard first = api.guardEdits(repo);
        EditGuard second = web.guardEdits(repo)) {
      assertThat(first.beforeEdit(file)).isEmpty();
      await().until(() -> patterns().equals(List.of("src/a")));
      // Edits pass until its copy has caught up.
      List<Reservation> stop = await().until(() -> second.beforeEdit(file), it -> !it.isEmpty());
      assertThat(stop).singleElement().matches(it -> it.agent().equals("api") && it.edit());

      assertThat(second.beforeEdit(file)).isEmpty();
      String told =
          await()
              .until(
                  () -> {
                    api.collect();
                    return String.join("\n", texts(inbox(alice)));
                  },
                  it -> !it.isEmpty());
      assertThat(told)
          .startsWith("web was told of your reservation, and went on to edit \"src/a\".");

      reserve(web, repo, "src/");
      world.clock.advance(Duration.ofMinutes(11));
      assertThat(patterns()).containsExactly("src/");
      api.collect();
      assertThat(inbox(alice)).isEmpty();
    }
  }

  private List<String> patterns() {
    return shop.board().reservations().list().stream().map(Reservation::pattern).toList();
  }

  private static void reserve(Agent agent, Path folder, String... patterns) {
    agent.reservations().reserve(folder, List.of(patterns), Reservations.DEFAULT_TTL, "");
  }

  private void shell(String script) throws IOException, InterruptedException {
    ProcessBuilder shell =
        new ProcessBuilder("sh", "-ec", script)
            .directory(world.folder.toFile())
            .redirectErrorStream(true);
    shell.environment().keySet().retainAll(Set.of("PATH"));
    shell
        .environment()
        .putAll(
            Map.of("GIT_AUTHOR_NAME", "a", "GIT_COMMITTER_NAME", "a", "EMAIL", "a@example.org"));
    Process process = shell.start();
    String output = new String(process.getInputStream().readAllBytes());
    assertThat(process.waitFor()).as(output).isZero();
  }
}
