package dev.rollcall.tools.swarm;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.system.ProcessTable;
import dev.rollcall.tools.system.ProcessTree;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The project "web" and its admin, whose seats do nothing but are real processes. */
final class Team {
  private static final String[] SEAT = {
    "sh", "-c", "echo $$ $ROLLCALL_SESSION $ROLLCALL_HOME; exec sleep 900"
  };

  final User admin;
  private final Sandbox sandbox;

  Team(Sandbox sandbox) {
    this.sandbox = sandbox;
    this.admin = sandbox.user("alice");
    admin.ok("whoami", "--name", "alice");
    admin.ok("project", "create", "web");
  }

  /** Sets up the swarm in a home. */
  void init(User controller, String options) {
    String line = "swarm web init --cap build --seat-memory 1MiB " + options + " --";
    controller.ok(
        Stream.concat(Stream.of(line.split(" ")), Stream.of(SEAT)).toArray(String[]::new));
  }

  User invite(String name, String... options) {
    User user = sandbox.user(name);
    Stream<String> line = Stream.of("project", "invite", "web", name, user.key().toString());
    admin.ok(Stream.concat(line, Stream.of(options)).toArray(String[]::new));
    return user;
  }

  Rollcall open(User user) {
    return Rollcall.builder().home(Home.from(user.env())).clock(sandbox.clock()).open();
  }

  User managed(String name) {
    User agent = admin.as(name);
    agent.ok("join", "web", "--name", name, "--cap", "build", "--managed");
    return agent;
  }

  List<String> post(int requests) {
    User boss = admin.as("boss");
    boss.ok("join", "web", "--name", "boss");
    return IntStream.range(0, requests)
        .mapToObj(n -> boss.json("request", "cap:build", "job " + n).path("id").asText())
        .toList();
  }

  /** Lets time go by, and makes a pass. */
  List<String> tickAfter(long seconds) {
    sandbox.clock().advance(Duration.ofSeconds(seconds));
    return tick(admin);
  }

  /** The actions of one pass, as "nudge ada". */
  static List<String> tick(User controller) {
    return actions(controller.json("swarm", "tick"));
  }

  static List<String> actions(JsonNode pass) {
    return pass.required("actions")
        .valueStream()
        .map(step -> step.path("action").asText() + " " + step.path("agent").asText())
        .toList();
  }

  JsonNode status(String agent) {
    return admin
        .json("swarm", "web", "status")
        .path("agents")
        .valueStream()
        .filter(it -> it.path("name").asText().equals(agent))
        .findAny()
        .orElseThrow();
  }

  static List<String> findings(User looking) {
    return looking.json("swarm", "web", "status").path("findings").findValuesAsText("code");
  }

  static String failure(User user, String... args) {
    String[] line = Stream.concat(Stream.of("--json"), Stream.of(args)).toArray(String[]::new);
    return user.run(line).exited(1).json().path("code").asText();
  }

  /** The session of a seat, to act in its stead. */
  User seat(String name) {
    String[] seat = announced(name);
    return admin.as(seat[1]).with("ROLLCALL_HOME", seat[2]);
  }

  boolean runs(String seat) {
    return ProcessHandle.of(Long.parseLong(announced(seat)[0]))
        .filter(ProcessHandle::isAlive)
        .isPresent();
  }

  void awaitEnd(String seat) {
    await().atMost(Running.PATIENCE).pollInterval(Duration.ofMillis(10)).until(() -> !runs(seat));
  }

  void kill(String seat) {
    ProcessHandle.of(Long.parseLong(announced(seat)[0])).ifPresent(ProcessHandle::destroyForcibly);
    SwarmFolder folder = new SwarmFolder(Home.at(admin.home()), "web");
    String session = announced(seat)[1];
    await()
        .atMost(Running.PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> folder.exitStatus(session).isPresent());
  }

  /** Ends the seats of these homes, whatever became of the broker. */
  static void endSeats(User... controllers) throws InterruptedException {
    for (User controller : controllers) {
      SwarmFolder folder = new SwarmFolder(Home.at(controller.home()), "web");
      ProcessTable table = ProcessTable.read();
      ProcessTree.stop(
          folder.seats().stream().map(seat -> new ProcessTree(seat.process(), table)).toList(),
          Duration.ZERO);
    }
  }

  private String[] announced(String seat) {
    Path log = new SwarmFolder(Home.at(admin.home()), "web").logs().of(seat);
    return await()
        .atMost(Running.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> Files.readString(log), text -> text.endsWith("\n"))
        .strip()
        .split(" ", 3);
  }
}
