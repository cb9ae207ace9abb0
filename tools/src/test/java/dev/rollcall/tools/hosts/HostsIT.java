package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Message;
import dev.rollcall.client.Session;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.dashboard.Dashboard;
import dev.rollcall.tools.hosts.MockModel.Call;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each real host, in a terminal, with a mock model. */
@Tag("hosts")
class HostsIT {
  private static final String NOTICE = "[Rollcall notice";

  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "GEMINI")
  void isListedSendsIsWokenAnswersAndIsGone(RealHost host) throws IOException {
    try (Desk desk = desk(host, "20")) {
      desk.open(host.start);
      desk.prompt("Ask bob");
      desk.eventually(
          () -> assertThat(bob.received()).extracting(Message::text).contains("Merged?"));
      Session session = awaitIdle(desk);
      assertThat(session.cwd()).isEqualTo(desk.project().toString());
      assertThat(session.branch()).isEqualTo("checkout");
      assertThat(desk.model.offered()).noneMatch(tool -> tool.endsWith("hook"));

      isAnswered(desk, "ann");
      assertThat(desk.model.heard()).filteredOn(news -> news.contains(NOTICE)).hasSize(1);

      desk.quit();
      bob.awaitSessions("ann");
      desk.eventually(
          () ->
              assertThat(bob.received()).extracting(Message::kind).contains(Message.Kind.GOODBYE));
      int requests = desk.model.heard().size();
      String waiting = bob.client().send("ann#" + session.sessionId(), "ping while away").id();
      Desk.settle(Duration.ofSeconds(3));
      assertThat(desk.model.heard()).hasSize(requests);

      if (host == RealHost.CLINE) { // In its hub, a session would outlive its terminal.
        desk.user.shell(host.stopDaemon);
      }
      desk.open(host.resume.replace("SESSION", session.sessionId()));
      desk.prompt("I am back");
      bob.awaitSessions("ann", session.sessionId());
      desk.eventually(() -> assertThat(bob.status(waiting)).isEqualTo(Status.READ));

      awaitIdle(desk);
      desk.type(host.clear);
      Desk.settle(Duration.ofSeconds(3));
      desk.prompt("Something new");
      desk.eventually(
          () ->
              assertThat(bob.sessionsOf("ann"))
                  .anyMatch(s -> !s.sessionId().equals(session.sessionId())));
      isAnswered(desk, "ann#" + session.sessionId());

      desk.quit();
      bob.awaitSessions("ann");
      assertThat(desk.user.ok("uninstall", host.installName).out()).contains("Changed");
    }
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "GEMINI")
  void hearsWhileBusyAndSaysWhenTheBudgetIsSpent(RealHost host) throws IOException {
    try (Desk desk = desk(host, "2")) {
      desk.model.on("Run the tests", match -> host.shell("touch began; sleep 5"));
      desk.open(host.start);
      desk.prompt("Hello");
      awaitIdle(desk);
      desk.prompt("Run the tests");
      desk.eventually(() -> assertThat(Files.exists(desk.project().resolve("began"))).isTrue());
      int before = desk.model.heard().size();

      isAnswered(desk, "ann");
      assertThat(desk.model.heard().get(before)).as("the step after the tool").contains(NOTICE);

      isAnswered(desk, "ann");
      if (host != RealHost.CLINE) { // Its plugins cannot write to the terminal.
        desk.awaitScreen("Rollcall has woken");
      }
      desk.eventually(() -> assertThat(bob.sessionsOf("ann")).noneMatch(Session::wakeable));
      String unheard = bob.deliver("ann", "ping too many");
      Desk.settle(Duration.ofSeconds(3));
      assertThat(bob.status(unheard)).isEqualTo(Status.DELIVERED);

      desk.prompt("Go on");
      desk.eventually(() -> assertThat(bob.status(unheard)).isEqualTo(Status.READ));
    }
  }

  @ParameterizedTest
  @EnumSource
  void anEditIsStoppedOnceWithAReasonThatNamesItsFile(RealHost host) throws IOException {
    try (Desk desk = desk(host, "20")) {
      Path file = desk.project().resolve("cart.txt");
      AtomicBoolean writtenEarly = new AtomicBoolean(true);
      desk.model.on(
          "Held: \\[" + Pattern.quote(file + "]"),
          reason -> {
            writtenEarly.set(Files.exists(file));
            return host.create(file);
          });
      desk.model.on("Make the cart", prompt -> host.create(file));
      desk.serveWith(EditStopper.class);
      desk.open(host == RealHost.CLAUDE ? "claude --permission-mode acceptEdits" : host.start);
      desk.prompt("Hello");
      desk.eventually(() -> assertThat(bob.sessionsOf("ann")).isNotEmpty());
      desk.awaitScreen(ModelReplies.DONE);

      if (host == RealHost.CODEX) { // It offers patches only to a model that it knows.
        desk.user
            .shell("cd shop && codex exec -m gpt-5.5 -s danger-full-access 'Make the cart'")
            .exited(0);
      } else {
        desk.prompt("Make the cart");
      }

      desk.eventually(() -> assertThat(file).exists());
      assertThat(writtenEarly).isFalse();
    }
  }

  @Test
  void geminiHearsInATurnAndSendersAreToldThatItCannotBeWoken() throws IOException {
    try (Desk desk = desk(RealHost.GEMINI, "20")) {
      desk.model.on("Run the tests", match -> desk.host.shell("touch began; sleep 5"));
      desk.open(desk.host.start);
      desk.prompt("Run the tests");
      desk.eventually(() -> assertThat(desk.project().resolve("began")).exists());
      isAnswered(desk, "ann");

      Session session = bob.sessionsOf("ann").get(0);
      assertThat(session.wakeable()).isFalse();
      String waiting = bob.deliver("ann", "ping later");
      desk.prompt("Go on");
      desk.eventually(() -> assertThat(bob.status(waiting)).isEqualTo(Status.READ));

      Desk.settle(Duration.ofSeconds(2));
      desk.type(desk.host.clear);
      desk.eventually(
          () ->
              assertThat(bob.sessionsOf("ann"))
                  .singleElement()
                  .matches(s -> !s.sessionId().equals(session.sessionId())));
      desk.quit();
      bob.awaitSessions("ann");
    }
  }

  @Test
  void claudeIsWokenAfterEscAndStillAsksForPermission() throws IOException {
    try (Desk desk = desk(RealHost.CLAUDE, "20")) {
      desk.model.on("Make a file|\\| make a file", match -> desk.host.shell("touch made"));
      desk.open(desk.host.start);
      desk.prompt("Make a file");
      desk.awaitScreen("Do you want to proceed");
      desk.press("Escape");
      desk.awaitScreen("Interrupted");

      bob.deliver("ann", "make a file");

      desk.awaitHeard("| make a file");
      desk.awaitScreen("Do you want to proceed");
      assertThat(desk.project().resolve("made")).doesNotExist();
    }
  }

  @Test
  void claudeWithoutItsInboxIsWokenByTheWaitingHook() throws IOException {
    try (Desk desk = desk(RealHost.CLAUDE, "2")) {
      Path state = desk.user.folder().resolve(".claude.json");
      String noInbox = "\"env\": {\"CLAUDE_CODE_MESSAGING_SOCKET\": \"\"}, \"type\": \"stdio\"";
      Files.writeString(state, Files.readString(state).replace("\"type\": \"stdio\"", noInbox));
      desk.open(desk.host.start);

      isAnswered(desk, "ann");
      isAnswered(desk, "ann");

      assertThat(desk.model.heard()).noneMatch(news -> news.contains("Another Claude session"));
      desk.awaitScreen("Rollcall has woken");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENCODE1", "OPENCODE2"})
  void opencodeWakesAPlanningSessionAsOne(RealHost host) throws IOException {
    try (Desk desk = desk(host, "20")) {
      desk.open(host.start);
      desk.press(host == RealHost.OPENCODE1 ? "Tab" : "BTab");
      desk.awaitScreen("Plan · mock");
      desk.prompt("Hello");
      awaitIdle(desk);

      isAnswered(desk, "ann");

      assertThat(desk.screen()).contains("Plan · mock").doesNotContain("Build · mock");
    }
  }

  @Test
  void codexWakesAReadOnlyThreadAsOne() throws IOException {
    try (Desk desk = desk(RealHost.CODEX, "20")) {
      desk.model.on("\\| make a file", match -> desk.host.shell("touch made || echo refused$?"));
      desk.open("codex --sandbox read-only");
      desk.prompt("Hello");
      awaitIdle(desk);

      bob.deliver("ann", "make a file");

      desk.awaitHeard("refused1");
      assertThat(desk.project().resolve("made")).doesNotExist();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void codexStartsNoTurnInAThreadThatThePersonLeft(boolean daemonPredatesInstall)
      throws IOException {
    try (Desk desk = desk(RealHost.CODEX, "20")) {
      Path config = desk.user.folder().resolve(".codex/config.toml");
      String installed = Files.readString(config);
      Files.writeString(config, installed.replace("delay_secs = 0", "delay_secs = 10"));
      if (daemonPredatesInstall) {
        desk.user.shell("codex app-server daemon start").exited(0);
        Files.writeString(config, installed);
      }
      desk.open(desk.host.start);
      desk.prompt("Hello");
      String session = awaitIdle(desk).sessionId();
      desk.quit();

      bob.client().send("ann#" + session, "ping");

      bob.awaitSessions("ann");
      assertThat(desk.model.heard()).noneMatch(news -> news.contains(NOTICE));
    }
  }

  @ParameterizedTest
  @EnumSource(names = "CLAUDE")
  void anAnswerToThePersonReachesTheirDashboard(RealHost host) throws IOException {
    try (Desk desk = desk(host, "20")) {
      desk.open(host.start);
      desk.prompt("Hello");
      String agent = "ann#" + awaitIdle(desk).sessionId();
      Dashboard.Visit page = Dashboard.of(sandbox.user("bob")).visit();

      page.call("send", Map.of("to", agent, "text", "ping"));

      desk.eventually(
          () -> {
            page.call("sync");
            assertThat(page.call("attention").findValuesAsText("text")).containsExactly("pong");
          });
    }
  }

  @ParameterizedTest
  @EnumSource(names = "CLAUDE")
  void aScreenshotArrivesAsAPath(RealHost host) throws IOException {
    try (Desk desk = desk(host, "20")) {
      Path screenshot = Checkout.PROJECT.resolve("docs/dashboard.png");
      AtomicReference<Path> given = new AtomicReference<>();
      desk.model.on(
          "fetch_attachment id=(\\w{8})",
          listed -> new Call("fetch_attachment", Map.of("id", listed.group(1))));
      desk.model.on(
          "\"(/[^\"]+/dashboard.png)\"",
          saved -> {
            given.set(Path.of(saved.group(1)));
            return new Call("send_message", Map.of("to", "bob", "text", "Seen"));
          });
      desk.open(host.start);
      desk.prompt("Hello");
      awaitIdle(desk);

      bob.client().send(Draft.of("ann", "Look at this").attaching(List.of(screenshot)));

      desk.eventually(() -> assertThat(bob.received()).extracting(Message::text).contains("Seen"));
      assertThat(given.get()).hasSameBinaryContentAs(screenshot);
      assertThat(given.get().startsWith(desk.project())).isFalse();
      Folders.delete(given.get().getParent());
    }
  }

  private Desk desk(RealHost host, String wakeBudget) throws IOException {
    assumeTrue(host.name().matches("(?i)" + System.getProperty("host", ".*")));
    Desk desk = new Desk(host, bob.peer("ann").with("ROLLCALL_WAKE_BUDGET", wakeBudget));
    desk.model.on(
        "Message (\\w{8}) from bob [^\\n]*\\n\\| ping",
        mail ->
            new Call(
                "send_message", Map.of("to", "bob", "text", "pong", "in_reply_to", mail.group(1))));
    desk.model.on("\\[Rollcall notice", notice -> new Call("receive_messages", Map.of()));
    desk.model.on(
        "Ask bob", prompt -> new Call("send_message", Map.of("to", "bob", "text", "Merged?")));
    return desk;
  }

  private Session awaitIdle(Desk desk) {
    desk.awaitScreen(ModelReplies.DONE);
    desk.eventually(
        () -> assertThat(bob.sessionsOf("ann")).singleElement().matches(Session::wakeable));
    Desk.settle(Duration.ofSeconds(2));
    return bob.sessionsOf("ann").get(0);
  }

  private void isAnswered(Desk desk, String to) {
    String id = bob.client().send(to, "ping").id();
    desk.eventually(() -> assertThat(bob.received()).extracting(Message::inReplyTo).contains(id));
    Desk.settle(Duration.ofSeconds(2));
  }
}
