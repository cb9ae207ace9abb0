package dev.rollcall.client;

import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.PollMode;
import dev.rollcall.protocol.projects.Repository;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Agents whose broker forgets things, or whose other relay hangs. */
class ProjectLossTest {
  @RegisterExtension final World world = new World();
  private final Path database = world.folder.resolve("relay.db");
  private Rollcall alice;
  private Agent lead;

  @BeforeEach
  void oneAgent() {
    useDatabase(database);
    alice = world.open(world.alice, "cli");
    Projects.of(alice).create("shop");
    lead = Projects.of(alice).join("shop", Joining.as("lead"));
  }

  @Test
  void aJoinShowsItsCardAndTokenToNoOtherRelay() {
    Projects.of(alice).named("shop").invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    List<String> sent = new CopyOnWriteArrayList<>();
    Intercept recording =
        (route, arguments, proceed) -> {
          if (route.equals("call") && ((Relay.Call) arguments[0]).body() != null) {
            sent.add(Json.string(((Relay.Call) arguments[0]).body()));
          }
          return proceed.get();
        };
    RollcallBuilder builder =
        new SessionBuilder()
            .home(world.bob)
            .clock(world.clock)
            .transport(recording::around)
            .relay(world.newRelay().url())
            .relay(world.relay.url());
    Projects bobs = Projects.of(world.closeLater(builder.open()));
    Joining joining = Joining.as("web").withCard("Secret plans");

    World.assertFails(ErrorCode.UNKNOWN_PROJECT, () -> bobs.join("shpo", joining));
    Joining withToken = Joining.as("api").withRepoToken("ghp_token");
    List<Repository> remotes = List.of(Repository.parse("https://github.com/a/b"));
    assertThatThrownBy(() -> bobs.join("shpo", withToken)).hasMessageContaining("ROLLCALL_URL");
    assertThatThrownBy(() -> bobs.join(() -> remotes, withToken))
        .hasMessageContaining("ROLLCALL_URL");
    bobs.join("shop", joining.withRepoToken("ghp_token"));
    bobs.join("shop", joining.withRepoToken("ghp_token"));

    assertThat(sent).noneMatch(body -> body.contains("Secret plans") || body.contains("ghp_token"));
    assertThat(bobs.named("shop").agent("web").card()).isEqualTo("Secret plans");

    Projects.of(alice).createReadable("open");
    Projects.of(alice).named("open").invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    bobs.join("open", withToken);
    // Only now does the home know whose project that is.
    bobs.join("open", withToken);
    assertThat(sent).filteredOn(body -> body.contains("ghp_token")).hasSize(1);
  }

  @Test
  void anAuthorHearsOnceOfEachOpenRequestThatARestoreLost() throws Exception {
    lead.post("cap:build", "Kept.");
    world.relay.close();
    Path backup = Files.copy(database, world.folder.resolve("backup.db"));
    useDatabase(database);
    WorkRequest lost = lead.post("cap:build", "Lost.");
    lead.cancel(lead.post("cap:build", "Withdrawn.").id());
    useDatabase(backup);

    assertThat(lead.await(Duration.ZERO)).isEqualTo(Wake.RESULT);
    assertThat(texts(inbox(alice)))
        .singleElement()
        .asString()
        .contains("no longer has", lost.id(), "Lost.");
    assertThat(lead.await(Duration.ZERO)).isEqualTo(Wake.TIMEOUT);
  }

  @Test
  void aRunningAgentIsToldOfAWrongDatabaseAndGoesOnWithTheRightOne() {
    List<Message> received = new CopyOnWriteArrayList<>();
    Agent worker =
        Projects.of(world.start(world.alice, "w", received))
            .join("shop", Joining.as("w").withCaps(List.of("build")));
    worker.follow(ended -> {}).setMode(PollMode.WAITING);

    useDatabase(world.folder.resolve("elsewhere.db"));
    await().until(() -> !received.isEmpty());
    assertThatThrownBy(lead::heartbeat).hasMessageContaining("another database");

    useDatabase(database);
    lead.post("cap:build", "Build it.");
    await().until(() -> received.size() > 1);
    assertThat(texts(received))
        .satisfiesExactly(
            told -> assertThat(told).contains("another database", "shop/w"),
            offer -> assertThat(offer).contains("Build it."));
  }

  @Test
  void aHolderIsToldWhyARemovedMembersRequestEnded() {
    Project shop = Projects.of(alice).named("shop");
    shop.invite("bob", world.bob.pubkey(), Member.Role.MEMBER);
    lead.claim(
        Projects.of(world.open(world.bob, "cli"))
            .join("shop", Joining.as("api"))
            .post("@alice", "Deploy.")
            .id());
    shop.remove("bob");
    lead.collect();

    assertThat(texts(inbox(alice))).singleElement().asString().startsWith("Its author was removed");
  }

  @Test
  void aSuspendedMembersHandleIsKeptAndWorksAgain() throws Exception {
    AtomicBoolean suspended = new AtomicBoolean(true);
    Intercept broker =
        (route, arguments, proceed) -> {
          if (route.equals("call") && suspended.get()) {
            throw ErrorCode.ACCESS_REVOKED.because("The code host denies your access.");
          }
          return proceed.get();
        };
    Agent worker =
        Projects.of(world.open(world.alice, "w"))
            .join("shop", Joining.as("w").withCaps(List.of("build")));
    Agent same =
        Projects.of(
                world.closeLater(world.builder(world.alice, "w").transport(broker::around).open()))
            .agent();
    World.assertFails(ErrorCode.ACCESS_REVOKED, same::collect);
    assertThatThrownBy(() -> same.await(Duration.ZERO)).hasMessageContaining("denies");
    lead.post("cap:build", "Build it.");

    suspended.set(false);
    assertThat(same.await(Duration.ZERO)).isEqualTo(Wake.REQUEST);
    assertThat(same.joined()).isEqualTo(worker.joined());
  }

  @Test
  void aHangingRelayIsWaitedForByNoProjectCall() {
    CompletableFuture<Object> never = new CompletableFuture<>();
    String hanging = world.newRelay().url();
    Intercept hang = (route, arguments, proceed) -> never.join();
    SessionBuilder both =
        new SessionBuilder()
            .home(world.alice)
            .session("w")
            .clock(world.clock)
            .relay(hanging)
            .relay(world.relay.url());
    Rollcall session =
        world.closeLater(
            both.transport(
                    relay -> relay.url().toString().equals(hanging) ? hang.around(relay) : relay)
                .open());
    try {
      CompletableFuture<List<AgentInfo>> agents =
          CompletableFuture.supplyAsync(
              () -> {
                Projects.of(session).join("shop", Joining.as("w")).post("@alice", "Look.");
                session.send("shop/lead", "Hello.");
                return Projects.of(session).named("shop").agents();
              });
      assertThat(agents).succeedsWithin(Duration.ofMinutes(1));
      assertThat(agents.join()).hasSize(2);
    } finally {
      never.completeExceptionally(ErrorCode.RELAY_UNREACHABLE.because("It was stopped."));
    }
  }

  @Test
  void eachOfManyResultsIsFetchedOnceAndNoneIsSentBack() {
    Agent worker =
        Projects.of(world.open(world.alice, "w"))
            .join("shop", Joining.as("w").withCaps(List.of("build")));
    for (int i = 0; i < 24; i++) {
      worker.complete(worker.claim(lead.post("cap:build", "Job.").id()).id(), "x".repeat(200_000));
    }
    List<Integer> pages = new ArrayList<>();
    Intercept counting =
        (route, arguments, proceed) -> {
          Object reply = proceed.get();
          if (reply instanceof News news) {
            pages.add(news.notices().size());
            assertThat(Json.string(((Relay.Call) arguments[0]).body())).hasSizeLessThan(1000);
          }
          return reply;
        };
    Rollcall reader =
        world.closeLater(world.builder(world.alice, "cli").transport(counting::around).open());
    Projects.of(reader).agent().collect();

    assertThat(pages).hasSizeGreaterThan(2);
    assertThat(pages.stream().mapToInt(size -> size).sum()).isEqualTo(24);
    assertThat(inbox(reader)).hasSize(24);
  }

  @Test
  void aTokenStaysOnOfferUntilACodeHostWasShownIt() {
    List<String> shownTo = new ArrayList<>();
    Intercept broker =
        (route, arguments, proceed) -> {
          if (!route.equals("call")) {
            return proceed.get();
          }
          JsonNode body = (JsonNode) ((Relay.Call) arguments[0]).body();
          String repo = body.get("repo").asText();
          if (body.has("repo_token")) {
            shownTo.add(Repository.parse(repo).host());
          }
          RollcallException refusal = ErrorCode.UNKNOWN_PROJECT.because("No project has " + repo);
          throw repo.contains("mirror") ? refusal.with(Joined.TOKEN_UNUSED, true) : refusal;
        };
    Projects projects =
        Projects.of(
            world.closeLater(world.builder(world.bob, "cli").transport(broker::around).open()));
    List<Repository> remotes =
        Stream.of("mirror.example/a/b", "github.com/a/b", "gitlab.com/a/b", "github.com/c/b")
            .map(path -> Repository.parse("https://" + path))
            .toList();

    assertThatThrownBy(
            () -> projects.join(() -> remotes, Joining.as("api").withRepoToken("secret")))
        .hasMessageContaining("github.com/a/b");
    assertThat(shownTo).containsExactly("mirror.example", "github.com", "github.com");
  }

  private void useDatabase(Path file) {
    world.relay.restart(settings -> settings.database(file));
  }
}
