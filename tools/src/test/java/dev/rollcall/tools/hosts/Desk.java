package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** A person with a real host in a terminal, Rollcall installed in it, and a model of its own. */
final class Desk implements AutoCloseable {
  final MockModel model;
  final RealHost host;
  final User user;
  private final Path project;

  /** The command with which {@link #openAs} opens the host. */
  String start;

  Desk(RealHost host, User person) throws IOException {
    this(host, person, new MockModel());
  }

  Desk(RealHost host, User person, MockModel model) throws IOException {
    this.host = host;
    this.model = model;
    start = host.start;
    project = person.folder().resolve("shop");
    user = install(host, person, model);
    user.shell("chmod 700 . && git init -q -b checkout shop").exited(0);
  }

  /** Sets the host up with Rollcall, and returns the person with its variables. */
  static User install(RealHost host, User person, MockModel model) throws IOException {
    String hosts = Objects.requireNonNull(System.getenv("ROLLCALL_HOSTS"), "Run with -Phosts.");
    Path programs = Path.of(hosts, host.name().toLowerCase(Locale.ROOT), "node_modules/.bin");
    User user =
        host.configure(
            person
                .with("PATH", programs + ":" + person.env().get("PATH"))
                .with("XDG_RUNTIME_DIR", person.folder().toString())
                .with("TERM", "xterm-256color")
                .with("LANG", "C.UTF-8"),
            Files.createDirectories(person.folder().resolve("shop")),
            model.url());
    user.ok("install", host.installName);
    return user;
  }

  /** Installs a Rollcall whose server is this class of the tests. */
  void serveWith(Class<?> main) throws IOException {
    Path launcher = Files.createDirectories(user.folder().resolve("other")).resolve("rollcall");
    Files.writeString(
        launcher,
        """
        #!/bin/sh
        [ "$1" = mcp ] || exec '%s' "$@"
        exec '%s/bin/java' -XX:TieredStopAtLevel=1 -cp '%s' %s "$@"
        """
            .formatted(
                Checkout.shared().launcher(),
                System.getProperty("java.home"),
                System.getProperty("java.class.path"),
                main.getName()));
    launcher.toFile().setExecutable(true);
    user.with("ROLLCALL_JAVA_OPTS", "-Drollcall.launcher=" + launcher)
        .ok("install", host.installName);
  }

  Path project() {
    return project;
  }

  void open(String command) {
    tmux("new-session", "-d", "-x", "160", "-y", "50", "-c", project.toString(), command);
    awaitScreen(host.readyPattern);
    settle(Duration.ofSeconds(2));
    if (host == RealHost.CLAUDE) {
      // It takes prompts before its servers are up.
      eventually(() -> assertThat(user.json("discover").toString()).contains("\"self\""));
      settle(Duration.ofSeconds(1));
    }
    if (screen().contains("Hooks need review")) {
      press("Down");
      press("Enter");
      awaitScreen("mock default");
    }
  }

  /**
   * Opens the host, has its agent join with these further arguments, and waits until it is idle.
   */
  void openAs(Shop shop, String agent, Map<String, Object> more) {
    openAs(agent, more);
    shop.awaitState(agent, AgentInfo.State.IDLE);
  }

  /** The same, until it has joined. */
  void openAs(String agent, Map<String, Object> more) {
    Map<String, Object> arguments = new HashMap<>(more);
    arguments.putAll(Map.of("project", "shop", "name", agent));
    model.on("Join the shop", prompt -> new MockModel.Call("join_project", arguments));
    open(start);
    if (host == RealHost.CODEX) {
      // On a busy machine it starts a turn without the tools of a server that is still starting.
      eventually(
          () -> {
            prompt("Hello");
            assertThat(model.offered()).anyMatch(tool -> tool.endsWith("join_project"));
          });
    }
    prompt("Join the shop");
    awaitHeard("You are shop/" + agent);
  }

  void type(String line) {
    tmux("send-keys", "-l", line);
    press("Enter");
  }

  void press(String key) {
    // Keys that come without a pause are taken for a paste.
    settle(Duration.ofMillis(700));
    tmux("send-keys", key);
  }

  /** Types a prompt, and waits for the model to be sent it. */
  void prompt(String line) {
    int before = model.heard().size();
    type(line);
    eventually(
        () -> assertThat(model.heard().stream().skip(before)).anyMatch(n -> n.contains(line)));
  }

  void quit() {
    type(host.quit);
    eventually(() -> assertThat(screen()).isEmpty());
  }

  String screen() {
    return tmux("capture-pane", "-p");
  }

  void awaitScreen(String regex) {
    eventually(() -> assertThat(screen()).containsPattern(Pattern.compile(regex)));
  }

  void awaitHeard(String text) {
    eventually(
        () ->
            assertThat(model.heard().stream().anyMatch(news -> news.contains(text)))
                .as(text)
                .isTrue());
  }

  /** Waits for an assertion to hold, and shows the screen if it never does. */
  void eventually(ThrowingRunnable assertion) {
    ConditionFactory patient =
        await().atMost(Duration.ofMinutes(3)).pollInterval(Duration.ofMillis(300));
    try {
      patient.untilAsserted(assertion);
    } catch (RuntimeException e) {
      throw new AssertionError(
          host
              + " shows:\n"
              + screen().replaceAll("\\s*\n\\s*", "\n").replaceAll("(.)\\1{4,}", "$1$1")
              + user.run("discover").out()
              + model.transcript(),
          e);
    }
  }

  static void settle(Duration time) {
    await().pollDelay(time).atMost(time.plus(Running.PATIENCE)).until(() -> true);
  }

  @Override
  public void close() {
    // A host and our server write to the home as they end, and the sandbox is about to delete that.
    List<ProcessHandle> terminal =
        tmux("list-panes", "-a", "-F", "#{pane_pid}")
            .lines()
            .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
            .flatMap(
                pane -> Stream.concat(Stream.of(pane), pane.descendants().filter(Desk::writesLate)))
            .toList();
    tmux("kill-server");
    user.shell(host.stopDaemon);
    eventually(() -> assertThat(terminal).noneMatch(ProcessHandle::isAlive));
    model.close();
  }

  private static boolean writesLate(ProcessHandle process) {
    return process.info().command().orElse("").matches(".*/(java|copilot)");
  }

  private String tmux(String... arguments) {
    Stream<String> own = Stream.of("tmux", "-u", "-S", user.folder().resolve("tmux").toString());
    return user.startProgram(Stream.concat(own, Stream.of(arguments)).toArray(String[]::new))
        .finish()
        .out();
  }
}
