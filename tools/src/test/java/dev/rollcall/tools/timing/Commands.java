package dev.rollcall.tools.timing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.projects.Question;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.CommandNames;
import java.nio.file.Path;
import java.util.List;

/** Whole processes, launcher included. In a line, ID is what an earlier step made. */
final class Commands extends Script {
  /** The least that a command could take. */
  static final class Bare {
    public static void main(String[] args) {}
  }

  Commands() {
    super("Commands", 0, 3);
    time("a JVM that does nothing", Commands::startBareJvm);
    mail();
    identity();
    projects();
    board();
    swarm();
    excuse(
        "they run until they are stopped",
        "listen, watch, controller run, broker, local-broker run, local-broker start, local-broker stop, local-broker status, bench");
    excuse("other parts time them", "mcp, hook, dashboard");
    excuse(
        "they work on a host's settings, a broker's files or the start-up cache",
        "install, uninstall, backup, restore, migrate, prepare");
    excuse("the site needs what it would end", "swarm forget");
  }

  @Override
  void setUp(Site site) {
    // Only a home's first look verifies the whole roster.
    site.user.ok("discover");
  }

  @Override
  List<String> subjects(Site site) {
    return CommandNames.all();
  }

  private void mail() {
    run("--help", "completion", "whoami", "doctor", "discover");
    make("send peer-1#api hello", "id");
    run("resend ID", "send web/agent-7 hello", "status", "history", "history --search nowhere");
    make("send self#files Log --attach build.log", "id");
    run("fetch ID --as files --to fetched", "inbox --as empty");
    untimed(s -> s.queueFor("backlog"));
    run("inbox --as backlog");
    for (String target : List.of("self#oracle", Site.OWN_TARGET, Question.HUMAN)) {
      time("ask " + target, Answers.given(target, s -> s.user.ok("ask", target, Answers.QUESTION)));
    }
    untimed(s -> s.id = s.person.ask(Prose.line(1), List.of()));
    run("attention", "answer ID yes", "notify -- true", "notify --test", "notify --off");
  }

  private void identity() {
    untimed(s -> s.id = SigningKey.generate().pubkey().toString());
    run("pair request ID", "peer add guest ID", "peer list", "peer remove guest");
    for (String verdict : List.of("accept ID --name asker", "reject ID")) {
      untimed(Commands::askToPair);
      run("pair list", "pair " + verdict);
    }
    untimed(s -> s.user.ok("peer", "remove", "asker"));
    make("device invite", "invite");
    time(
        "init, as a device",
        s -> {
          String name = "desk-" + Hex.random(4);
          s.newcomer().ok("init", s.id, "--device", name);
          s.id = name;
        });
    run("device list", "device revoke ID", "device trust peer-3");
    time(
        "device recovery",
        s -> {
          byte[] line = s.recovery.encode().getBytes(UTF_8);
          JsonNode next = s.user.feed(line, "device", "recovery", "--json").exited(0).json();
          s.recovery = Line.parse(Json.text(next, "invite"));
        });
    make("invite --for late --project web", "invite");
    time("init, as a member", s -> s.newcomer().ok("init", s.id));
    run("access list", "access usage", "access revoke late", "project remove web late");
    untimed(s -> s.id = s.neighbours.nextStranger());
    run("access free ID --yes");
  }

  private void projects() {
    run("project create brief", "project list", "project delete brief --yes");
    untimed(Site::createReadable);
    run("project seal plain --yes");
    untimed(s -> s.projects.named("plain").delete());
    untimed(s -> s.projects.createReadable("brief"));
    untimed(s -> s.id = s.repository.toString());
    run("project repo brief ID");
    untimed(s -> s.projects.named("brief").delete());
    untimed(s -> s.id = SigningKey.generate().pubkey().toString());
    run("project invite web guest ID", "project members web", "project trust web");
    untimed(s -> s.project.remove("guest"));
    untimed(s -> s.id = Hex.random(4));
    run("bot create web bot-ID", "bot revoke web bot-ID");
    run("join web --name guest --as guest", "leave --as guest", "project release web guest");
    run("agents", "events", "wait");
    time(
        "events --since, the last 20",
        s -> s.user.ok("events", "--since", "" + (s.project.info().seq() - 20)));
  }

  private void board() {
    make("request cap:solo hello", "id");
    run("requests ID", "claim ID", "renew-claim ID", "release ID", "reassign ID web/lead");
    run("claim --next", "complete ID done");
    untimed(Site::postRequest);
    run("cancel ID", "requests", "requests --json", "board", "board --search nowhere");
    make("broadcast hello --pin", "id");
    run("status ID", "unpin ID");
    run("reserve lib/cart/ lib/**/*.css", "reservations", "reservations --check free/A");
    run("unreserve");
  }

  private void swarm() {
    run("presence idle", "presence active", "presence input Bash");
    run("presence waiting 0", "presence cleanup 0");
    run("swarm web " + Site.SWARM, "swarm tick", "swarm web quota 1");
    untimed(s -> s.agent.post("cap:seat", "Work"));
    time("swarm tick, launching a seat in a worktree", Commands::launchSeat);
    run("swarm web status", "swarm web autoscale", "swarm web log ID", "swarm web stop ID");
    run("swarm web report reviews", "swarm web hold", "swarm web stop", "swarm web resume");
  }

  private void run(String... lines) {
    for (String line : lines) {
      time(line, s -> s.user.ok(line.replace("ID", s.id).split(" ")));
    }
  }

  /** Runs a line, and keeps a field of what it prints as the ID. */
  private void make(String line, String field) {
    time(line, s -> s.id = Json.text(s.user.json(line.split(" ")), field));
  }

  private static void launchSeat(Site s) {
    JsonNode action = s.user.json("swarm", "tick").at("/actions/0");
    assertThat(action.path("action").asText()).isEqualTo("launch");
    s.id = Json.text(action, "agent");
  }

  private static void askToPair(Site s) {
    RollcallBuilder stranger = Rollcall.builder().home(Home.from(s.newcomer().env()));
    try (Rollcall asker = stranger.relay(s.relay.access()).open()) {
      asker.pairing().request(s.client.home().identity().toString(), null);
      s.id = asker.home().identity().toString();
    }
  }

  private static void startBareJvm(Site site) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = Bare.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    site.user.startProgram(java, "-cp", classes, Bare.class.getName()).finish().exited(0);
  }
}
