package dev.rollcall.tools.hosts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Network;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A team at work on the real 0.1.0 follows the changelog, one machine at a time. Each message and
 * result has a number, and must reach its reader exactly once.
 */
@Tag("hosts")
class UpgradeStoryIT {
  private static final int UNREAD = 60;
  private static final String VERDICT = "Fine to merge";
  private static final String CLIENT_TOO_OLD = "Upgrade Rollcall on this machine";
  private static final String BROKER_TOO_OLD = "Ask its operator to upgrade it";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  private final Path oldRelease = Path.of(System.getenv("ROLLCALL_HOSTS"), "rollcall-0.1.0");
  private int texts;
  private Network network;
  private User server;
  private User ci;
  private Teammate alice;
  private Teammate bob;
  private Teammate carol;
  private List<Teammate> team;
  private Running broker;
  private Running controller;
  private String claimed;
  private String open;
  private String ofCi;
  private String firstBuild;
  private String secondBuild;

  /** A machine with a listener, and an agent that is named like it, behind an MCP server. */
  private final class Teammate {
    final String name;
    final User user;
    final List<String> due = new ArrayList<>();
    final StringBuilder read = new StringBuilder();
    Running listener;
    McpHost agent;

    Teammate(String name, String invite) throws IOException {
      this.name = name;
      user = network.machine(name, oldRelease);
      user.ok("init", invite, "--name", name);
    }

    void start() {
      listener = user.start("listen", "--as", "desk").awaitErr("Listening as");
      agent = McpHost.plain(user.as("agent"));
    }

    void join() {
      agent.ok("join_project", "project", "shop", "name", name, "caps", List.of(name));
    }

    void restart() throws IOException {
      read.append(listener.stop().out());
      agent.hangUp();
      start();
    }

    /** A new text that is to reach this machine. */
    String text() {
      due.add("text-" + ++texts + ".");
      return due.get(due.size() - 1);
    }

    String post(String target, String text) {
      return matches("\\b[0-9a-f]{8}", agent.ok("post_request", "target", target, "text", text))
          .get(0);
    }

    void finish(String id, String result) {
      agent.ok("claim_request", "id", id);
      agent.ok("complete_request", "id", id, "result", result);
    }

    String hear() {
      return read.append(agent.ok("receive_messages")) + listener.out();
    }

    void awaitHeard(String... expected) {
      until(() -> assertThat(hear()).contains(expected));
    }

    void assertHeardEachOnce() {
      until(() -> assertThat(hear()).contains(due));
      assertThat(matches("text-\\d+\\.", hear())).containsExactlyInAnyOrderElementsOf(due);
    }
  }

  @Test
  void aTeamUpgradesOneMachineAtATime() throws IOException, SQLException {
    try (Network lan = new Network(sandbox)) {
      network = lan;
      theTeamSetsUpOnTheOldRelease();
      workAndMailPileUp();
      carolUpgradesTooEarly();
      theBrokerIsUpgraded();
      theOldAreToldWhatTheyCannotDo();
      aliceUpgradesAndReplacesHerSeat();
      bobUpgradesWhileHisAgentRuns();
      nothingWasLostOrDoubled();
      theProjectIsSealed();
      theSharedTokenIsRetired();
      User laptop = aliceAddsALaptop();
      String build = build("seven eight");
      letTheSeatFinish(build);
      theTeamWorksInTheNewWays(laptop);
      aLatecomerALeaverAndAStolenLaptop(laptop);
      alice.awaitHeard("> 2 words");
      alice.assertHeardEachOnce();
      alice.user.ok("swarm", "shop", "stop");
    }
  }

  private void theTeamSetsUpOnTheOldRelease() throws IOException {
    server = network.machine("server", oldRelease);
    startBroker();
    String invite = invite(server, "invite", "--url", url());
    alice = new Teammate("alice", invite);
    bob = new Teammate("bob", invite);
    carol = new Teammate("carol", invite);
    team = List.of(alice, bob, carol);
    assertThat(alice.user.ok("--version").out()).contains("0.1.0");
    alice.user.ok("project", "create", "shop");
    Files.writeString(alice.user.folder().resolve("worker.sh"), workerOfTheOldManual());
    alice.user.ok(
        "swarm shop init --quota 1 --cap build --seat-memory 64M -- sh worker.sh".split(" "));
    startController();
    for (Teammate one : team) {
      String key = one.user.json("whoami").get("pubkey").asText();
      team.stream()
          .filter(other -> other != one)
          .forEach(other -> other.user.ok("peer", "add", one.name, key));
      if (one != alice) {
        alice.user.ok("project", "invite", "shop", one.name);
      }
      one.start();
      one.join();
      if (one == alice) {
        firstBuild = build("one two three");
      }
    }
    bob.user.ok("install", "codex");
    ci = network.machine("ci", oldRelease).with("ROLLCALL_BOT_TOKEN", newBotToken());
    ci.ok("join", "shop", "--name", "ci");
  }

  private void workAndMailPileUp() throws SQLException {
    for (int i = 0; i < UNREAD; i++) {
      alice.agent.ok("send_message", "to", "bob#away", "text", bob.text());
    }
    mailAndWorkGoRound();
    claimed = alice.post("cap:carol", "Claimed before the upgrade");
    carol.agent.ok("claim_request", "id", claimed);
    open = alice.post("cap:bob", "Open before the upgrade");
    ofCi = ci.json("request", "cap:carol", "Review the branch").get("id").asText();
    awaitState(firstBuild, "claimed");
    try (Connection file =
            DriverManager.getConnection("jdbc:sqlite:" + server.folder().resolve("relay.db"));
        ResultSet archived = file.createStatement().executeQuery("SELECT count(*) FROM mail")) {
      assertThat(archived.getInt(1)).isGreaterThanOrEqualTo(UNREAD);
    }
  }

  private void carolUpgradesTooEarly() throws IOException {
    upgrade(carol.user);
    carol.restart();

    assertThat(carol.user.run("doctor").exited(1).out()).contains(BROKER_TOO_OLD);
    assertThat(carol.user.run("board", "shop").exited(1).err()).contains(BROKER_TOO_OLD);
    assertThat(carol.agent.error("join_project", "project", "shop", "name", "carol"))
        .contains("BROKER_TOO_OLD");
    alice.agent.ok("send_message", "to", "shop/carol", "text", carol.text());
    mailGoesRoundBetweenPeers();
  }

  private void theBrokerIsUpgraded() throws IOException {
    server.ok("backup", "--db", "relay.db", "before.db");
    broker.stop().exited(0);
    alice.user.run("send", "bob#away", bob.text()).exited(3);
    carol.user.run("send", "bob#desk", bob.text()).exited(3);
    upgrade(server);
    startBroker();

    carol.join();
    carol.agent.ok("complete_request", "id", claimed, "result", alice.text());
    carol.finish(ofCi, VERDICT);
    bob.finish(open, alice.text());
    mailAndWorkGoRound();
    secondBuild = build("four five six seven");
    letTheSeatFinish(firstBuild);
    awaitState(secondBuild, "claimed");
  }

  private void theOldAreToldWhatTheyCannotDo() {
    alice.awaitHeard(CLIENT_TOO_OLD);
    assertThat(ci.ok("inbox").err()).contains(CLIENT_TOO_OLD);
    assertThat(runOld(carol.user, "inbox")).contains("newer");
  }

  private void aliceUpgradesAndReplacesHerSeat() throws IOException {
    bob.agent.ok("send_message", "to", "shop/alice", "text", alice.text());
    upgrade(alice.user);
    controller.stop();
    alice.restart();
    startController();
    alice.join();
    alice.awaitHeard("> 3 words");

    assertThat(alice.user.ok("swarm", "shop", "stop").out()).contains("Ended 1 seat");
    alice.user.ok("swarm", "shop", "resume");
    awaitState(secondBuild, "open");
    letTheSeatFinish(secondBuild);
    mailAndWorkGoRound();
  }

  private void bobUpgradesWhileHisAgentRuns() throws IOException {
    String newer = alice.post("shop/bob", "For one agent");
    assertThat(bob.agent.error("claim_request", "id", newer)).contains(CLIENT_TOO_OLD);
    upgrade(bob.user);
    assertThat(bob.user.run("doctor").exited(1).out()).contains("rollcall install codex");
    bob.read.append(bob.user.ok("inbox", "--as", "away").out());
    carol.agent.ok("send_message", "to", "bob#desk", "text", bob.text());
    carol.agent.ok("send_message", "to", "shop/bob", "text", bob.text());
    until(() -> assertThat(bob.listener.err()).contains("state.db"));

    bob.user.ok("install", "codex");
    bob.restart();
    bob.join();

    bob.user.ok("doctor");
    bob.finish(newer, alice.text());
    mailAndWorkGoRound();
  }

  private void nothingWasLostOrDoubled() {
    alice.awaitHeard("> 4 words");
    team.forEach(Teammate::assertHeardEachOnce);
    team.forEach(one -> until(() -> assertThat(one.user.json("status")).isEmpty()));
    assertThat(alice.user.json("requests", "--project", "shop").findValuesAsText("state"))
        .containsOnly("done");
  }

  /** CI is forgotten until then. */
  private void theProjectIsSealed() throws IOException {
    List<String> plain = List.of("before the upgrade", "Review the branch", VERDICT, "text-");
    assertThat(plain).filteredOn(storedAtTheServer()::contains).isEqualTo(plain);

    alice.user.ok("project", "seal", "shop", "--yes");

    assertThat(plain).filteredOn(storedAtTheServer()::contains).isEmpty();
    assertThat(ci.run("requests", "--state", "done").exited(1).err())
        .contains("sealed", CLIENT_TOO_OLD);
    assertThat(ci.run("join", "shop", "--name", "ci").exited(1).err()).contains(CLIENT_TOO_OLD);
    upgrade(ci);
    assertThat(ci.ok("inbox").out()).containsOnlyOnce(VERDICT);
  }

  private void theSharedTokenIsRetired() {
    team.forEach(one -> one.user.ok("init", invite(server, "invite", "--for", one.name)));
    server.ok("invite", "--rotate");
    assertThat(ci.run("board").exited(1).err()).contains("access token");
    alice.user.ok("bot", "revoke", "shop", "ci");
    ci = ci.with("ROLLCALL_BOT_TOKEN", newBotToken());
    team.forEach(Teammate::join);

    mailAndWorkGoRound();
  }

  private User aliceAddsALaptop() throws IOException {
    User laptop = network.machine("laptop");
    laptop.ok("init", invite(alice.user, "device", "invite"), "--device", "laptop");
    assertThat(laptop.ok("requests", claimed).out()).contains("Claimed before the upgrade");
    return laptop;
  }

  private void theTeamWorksInTheNewWays(User laptop) throws IOException {
    User lead = alice.user.as("agent");
    User author = bob.user.as("agent");
    User reviewer = carol.user.as("agent");
    String code = alice.post("cap:bob", "Write the cart");
    String review = lead.json("request", "cap:carol", "Review", "--after", code).get("id").asText();
    assertThat(carol.agent.error("claim_request", "id", review)).contains("REQUEST_BLOCKED");
    bob.agent.ok("claim_request", "id", code);

    for (User user : List.of(author, reviewer)) {
      user.shell("git init -q && git remote add origin https://git.example/acme/shop").exited(0);
    }
    author.ok("reserve", "cart/");
    assertThat(reviewer.run("reserve", "cart/Cart.java").exited(1).err()).contains("bob has");

    Running question = bob.user.start("ask", "shop/alice", "Which currency?");
    alice.awaitHeard("Which currency?");
    String asked = lead.json("history", "--search", "currency").get(0).get("id").asText();
    alice.agent.ok("send_message", "to", "shop/@bob", "in_reply_to", asked, "text", "Euros");
    assertThat(question.finish().exited(0).out()).isEqualTo("Euros\n");

    alice.agent.ok("ask_human", "text", "May I drop the old table?");
    until(() -> assertThat(laptop.ok("attention").out()).contains("drop the old table"));
    laptop.ok("answer", laptop.json("attention").get(0).get("id").asText(), "Drop it");
    alice.awaitHeard("Drop it");

    Path screenshot = Checkout.PROJECT.resolve("docs/dashboard.png");
    author.ok("complete", code, "The cart", "--attach", screenshot.toString());
    assertThat(carol.agent.ok("claim_request", "id", review)).contains("The cart");
    assertThat(Path.of(reviewer.ok("fetch", code, "--to", "inputs").out().strip()))
        .hasSameBinaryContentAs(screenshot);
    carol.agent.ok("complete_request", "id", review, "result", alice.text());

    ci.ok("broadcast", "--urgent", "--pin", "Main is broken");
    team.forEach(one -> one.awaitHeard("Main is broken"));
  }

  private void aLatecomerALeaverAndAStolenLaptop(User laptop) throws IOException {
    User dave = network.machine("dave");
    dave.ok("init", invite(alice.user, "invite", "--for", "dave", "--project", "shop"));
    assertThat(dave.ok("board").out()).contains("Main is broken");
    assertThat(dave.ok("requests", open).out()).contains("Open before the upgrade");

    bob.assertHeardEachOnce();
    alice.user.ok("project", "remove", "shop", "bob");
    server.ok("access", "revoke", "bob");
    assertThat(bob.user.run("discover").exited(1).err()).contains("access was revoked");

    alice.user.ok("device", "revoke", "laptop");
    assertThat(laptop.run("board").exited(1).err()).contains("device was revoked");
    carol.finish(alice.post("cap:carol", "After it all"), alice.text());
    carol.assertHeardEachOnce();
  }

  /** A ring has both directions between the releases in it, whoever has upgraded. */
  private void mailGoesRoundBetweenPeers() {
    for (Teammate from : team) {
      Teammate to = after(from);
      String text = to.text();
      from.agent.ok("send_message", "to", to.name + "#desk", "text", text);
      to.listener.awaitOut(text);
    }
  }

  private void mailAndWorkGoRound() {
    mailGoesRoundBetweenPeers();
    for (Teammate to : team) {
      Teammate from = after(to);
      String text = to.text();
      from.agent.ok("send_message", "to", "shop/" + to.name, "text", text);
      to.awaitHeard(text);
      to.finish(from.post("cap:" + to.name, "A task"), from.text());
    }
  }

  private Teammate after(Teammate one) {
    return team.get((team.indexOf(one) + 1) % team.size());
  }

  /** The seat holds each request until {@link #letTheSeatFinish}. */
  private String workerOfTheOldManual() throws IOException {
    String manual = Files.readString(oldRelease.resolve("docs/swarm.md"));
    return matches("(?s)#!/bin/sh.*?\ndone\n", manual)
        .get(0)
        .replace(
            "rollcall complete",
            "until [ -e \"go-$(printf %.8s \"$id\")\" ]; do sleep 1; done; rollcall complete");
  }

  private String build(String words) {
    return alice.post("cap:build", words);
  }

  private void letTheSeatFinish(String id) throws IOException {
    Files.createFile(alice.user.folder().resolve("go-" + id));
  }

  private void awaitState(String id, String state) {
    User member = carol.user.as("agent");
    // Not by asking each second, which would start as many JVMs.
    patiently()
        .pollInterval(Duration.ofSeconds(5))
        .until(() -> member.json("requests", id).findValuesAsText("state").contains(state));
  }

  private void upgrade(User machine) throws IOException {
    network.install(machine, Checkout.shared().currentPackage());
  }

  /** What 0.1.0 says as it fails. */
  private String runOld(User machine, String arguments) {
    return machine.shell("'%s/bin/rollcall' %s".formatted(oldRelease, arguments)).exited(1).err();
  }

  private void startBroker() {
    broker = server.start("broker", "--db", "relay.db", "--listen", "0.0.0.0:7655", "--url", url());
    broker.awaitErr("Listening on https");
  }

  private void startController() {
    controller =
        alice.user.with("ROLLCALL_CONTROLLER_TICK_SECONDS", "5").start("controller", "run");
  }

  private String url() {
    return "https://" + network.address(server) + ":7655";
  }

  private String newBotToken() {
    return alice.user.json("bot", "create", "shop", "ci").get("token").asText();
  }

  private String storedAtTheServer() throws IOException {
    return Files.readString(server.folder().resolve("relay.db"), ISO_8859_1)
        + Files.readString(server.folder().resolve("relay.db-wal"), ISO_8859_1);
  }

  private static String invite(User user, String... command) {
    return user.json(command).get("invite").asText();
  }

  private static List<String> matches(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(MatchResult::group).toList();
  }

  private static void until(ThrowingRunnable assertion) {
    patiently().pollInterval(Duration.ofSeconds(1)).untilAsserted(assertion);
  }

  /** A swarm holds each raise for two minutes. */
  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(4)).pollDelay(Duration.ZERO).pollInSameThread();
  }
}
