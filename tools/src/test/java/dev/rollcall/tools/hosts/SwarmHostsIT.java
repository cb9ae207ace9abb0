package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real hosts under a swarm's controller. Only the broker's clock is moved. */
@Tag("hosts")
class SwarmHostsIT {
  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private Shop shop;
  private User ann;

  /** Clocks may differ by 5 minutes either way, so the broker's starts behind. */
  SwarmHostsIT() {
    sandbox.clock().advance(Duration.ofMinutes(-4));
  }

  @BeforeEach
  void admit() {
    shop = new Shop(bob);
    ann = sandbox.user("ann");
    shop.project().invite("ann", ann.key(), Member.Role.ADMIN);
  }

  @ParameterizedTest
  @EnumSource
  void reportsItsTurnsAndIsWokenByANudge(RealHost host) throws IOException {
    try (Desk desk = new Desk(host, ann)) {
      ann.ok("swarm", "shop", "init", "--quota", "0", "--", "true");
      desk.model.workOnRequests();
      desk.model.on("Run the tests", prompt -> host.shell("touch began; sleep 5"));
      desk.openAs(shop, "api", Map.of("managed", true));
      desk.prompt("Run the tests");
      desk.eventually(() -> assertThat(desk.project().resolve("began")).exists());
      assertThat(shop.observe("api").turns().idle()).isFalse();
      desk.eventually(() -> assertThat(shop.observe("api").turns().idle()).isTrue());
      assertThat(ann.json("swarm", "shop", "status").findValuesAsText("hold")).contains("operator");
      long typedAt = shop.observe("api").declared().operatorPromptAt();

      assertThat(passAfter(ann, 5)).isEmpty();
      assertThat(passAfter(ann, 2)).containsExactly("nudge");
      if (host == RealHost.GEMINI) {
        // Nothing wakes it, so the nudge waits for its person.
        desk.prompt("Go on");
        desk.awaitHeard("Notice from Rollcall");
        return;
      }
      desk.awaitHeard("Notice from Rollcall");
      desk.eventually(() -> assertThat(shop.observe("api").turns().idle()).isTrue());
      assertThat(shop.observe("api").declared().operatorPromptAt()).isEqualTo(typedAt);
    }
  }

  /** Cline and pi ask for nothing by default. */
  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"PI", "CLINE"})
  void reportsAPermissionPromptUntilItIsAnswered(RealHost host) throws IOException {
    try (Desk desk = new Desk(host, ann)) {
      ann.ok("swarm", "shop", "init", "--quota", "0", "--", "true");
      Files.writeString(
          desk.project().resolve("opencode.json"), "{\"permission\": {\"bash\": \"ask\"}}");
      String command = "touch made";
      Map<String, Object> unsandboxed =
          Map.of(
              "cmd",
              command,
              "sandbox_permissions",
              "require_escalated",
              "justification",
              "Make it?");
      desk.model.on(
          "Make a file",
          prompt ->
              host == RealHost.CODEX
                  ? new MockModel.Call("exec_command", unsandboxed)
                  : host.shell(command));
      desk.start = host.startAsking();
      desk.openAs(shop, "api", Map.of());
      desk.prompt("Make a file");
      boolean namesNoTool = host == RealHost.COPILOT || host == RealHost.GEMINI;
      String asked = namesNoTool ? "A question" : "May it use";
      desk.eventually(() -> assertThat(shop.observe("api").prompts().open()).startsWith(asked));
      Desk.settle(Duration.ofSeconds(3));
      assertThat(shop.observe("api").prompts().open()).isNotNull();

      desk.press("Enter");
      desk.eventually(() -> assertThat(desk.project().resolve("made")).exists());
      desk.eventually(
          () ->
              assertThat(shop.observe("api"))
                  .matches(agent -> agent.turns().idle() && agent.prompts().open() == null));
    }
  }

  @Test
  void aClaudeSeatTakesWorkIsWokenForMoreAndIsStopped() throws IOException {
    try (Desk desk = new Desk(RealHost.CLAUDE, ann)) {
      List<ProcessHandle> seat = launchOnTwoRequests(desk);
      desk.eventually(() -> assertThat(shop.observe("seat-1").turns().idle()).isTrue());
      shop.lead().post("cap:build", "Third");
      awaitDone(desk, 3);
      desk.eventually(() -> assertThat(shop.observe("seat-1").turns().idle()).isTrue());

      assertThat(passAfter(desk.user, 2)).containsExactly("stop");
      desk.eventually(() -> assertThat(seat).isNotEmpty().noneMatch(ProcessHandle::isAlive));
      assertThat(ann.isListed(shop.observe("seat-1").session())).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCodexSeatTakesWorkAndEnds(boolean hooksAreTrustedAndDaemonRuns) throws IOException {
    try (Desk desk = new Desk(RealHost.CODEX, ann)) {
      if (hooksAreTrustedAndDaemonRuns) {
        desk.open(desk.host.start);
      }

      List<ProcessHandle> seat = launchOnTwoRequests(desk);
      desk.eventually(() -> assertThat(seat).isNotEmpty().noneMatch(ProcessHandle::isAlive));

      assertThat(passAfter(desk.user, 1)).isEmpty();
      assertThat(shop.agent("seat-1").state()).isEqualTo(AgentInfo.State.OFFLINE);
      assertThat(shop.observe("seat-1").turns().finishedAt() > 0)
          .isEqualTo(hooksAreTrustedAndDaemonRuns);
      assertThat(ann.json("swarm", "shop", "status").path("findings")).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"CLAUDE", "CODEX"})
  void aSeatsClaimIsRenewedWhileAToolRuns(RealHost host) throws IOException {
    try (Desk desk = new Desk(host, ann)) {
      desk.model.on("You hold this request", claimed -> host.shell("touch began; sleep 9"));
      String id = shop.lead().post("cap:build", "Slow").id();
      launch(desk);
      desk.eventually(() -> assertThat(desk.project().resolve("began")).exists());
      long expires = shop.lead().request(id).claimExpires();

      sandbox.clock().advance(Duration.ofMinutes(2));
      shop.lead().post("cap:build", "News, which ends the server's poll");
      desk.eventually(
          () ->
              assertThat(shop.lead().request(id).claimExpires()).isGreaterThan(expires + 119_000));
      ann.ok("swarm", "shop", "stop");
    }
  }

  @Test
  void claudeJoinedBeforehandIsIdleButNotWhileABackgroundTaskRuns() throws IOException {
    try (Desk desk = new Desk(RealHost.CLAUDE, ann.as("api"))) {
      ann.ok("swarm", "shop", "init", "--quota", "0", "--", "true");
      desk.user.ok("join", "shop", "--name", "api");
      desk.model.on(
          "Start the build",
          prompt ->
              new MockModel.Call("Bash", Map.of("command", "sleep 12", "run_in_background", true)));
      desk.open(desk.host.start);
      shop.awaitState("api", AgentInfo.State.IDLE);

      desk.prompt("Start the build");
      desk.awaitScreen(ModelReplies.DONE);
      Desk.settle(Duration.ofSeconds(3));
      assertThat(shop.observe("api").turns().idle()).isFalse();
      shop.awaitState("api", AgentInfo.State.IDLE);
    }
  }

  private List<ProcessHandle> launchOnTwoRequests(Desk desk) throws IOException {
    shop.lead().post("cap:build", "First");
    shop.lead().post("cap:build", "Second");
    List<ProcessHandle> seat = launch(desk);
    awaitDone(desk, 2);
    return seat;
  }

  /** Sets the swarm up by the documented command, and returns its seat's first processes. */
  private List<ProcessHandle> launch(Desk desk) throws IOException {
    String manual = Files.readString(Checkout.PROJECT.resolve("docs/agents.md"));
    String init =
        Stream.of(manual.split("```(sh)?\n"))
            .filter(
                block ->
                    block.startsWith("rollcall swarm shop init")
                        && block.contains(desk.host.installName + " "))
            .findAny()
            .orElseThrow();
    desk.model.workOnRequests();
    desk.user.shell("cd shop\n" + init + "rollcall swarm shop quota 1").exited(0);

    Set<ProcessHandle> before = ProcessHandle.allProcesses().collect(Collectors.toSet());
    assertThat(passAfter(desk.user, 0)).isEmpty();
    assertThat(passAfter(desk.user, 2)).containsExactly("launch");
    // The tests have a process namespace of their own.
    return ProcessHandle.allProcesses().filter(process -> !before.contains(process)).toList();
  }

  private void awaitDone(Desk desk, int requests) {
    try {
      desk.eventually(
          () ->
              assertThat(shop.project().requests(WorkRequest.State.DONE))
                  .hasSize(requests)
                  .allMatch(request -> request.holder().equals("seat-1")));
    } catch (AssertionError e) {
      throw new AssertionError(
          "The seat's log:\n" + ann.run("swarm", "shop", "log", "seat-1").out(), e);
    }
  }

  private List<String> passAfter(User controller, int minutes) {
    sandbox.clock().advance(Duration.ofMinutes(minutes));
    return controller.json("swarm", "tick").path("actions").findValuesAsText("action");
  }
}
