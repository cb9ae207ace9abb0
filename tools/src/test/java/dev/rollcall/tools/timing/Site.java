package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.client.Devices;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.person.Person;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.EditGuard;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Repository;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A team's broker on a SQLite file, and the home of its operator, whose folder is a Git checkout.
 * The home's session {@code main} is the agent {@code lead} of the sealed project {@code web}, and
 * has the queued mail stored and unread.
 */
public final class Site implements AutoCloseable {
  /** The capability of the steps' own requests. No other request asks for it. */
  static final String OWN_WORK = "solo";

  static final String OWN_TARGET = "cap:" + OWN_WORK;

  static final String SWARM =
      "init --quota 0 --cap seat --seat-memory 1M --raise-after 0s --worktree -- sleep 600";

  private static final List<String> PATTERNS =
      List.of("src/m%d/", "src/main/File%d.java", "docs/m%d/**/*.md", "test/**/Test%d.java");

  public final User user;
  public final Agent agent;
  final int scale;
  final RouteTimer routes = new RouteTimer();
  final BrokerSecrets secrets;
  final Rollcall client;
  final Projects projects;
  final Project project;
  final Board board;
  final Person person;
  final Relay relay;
  final Neighbours neighbours;
  final Repository repository;

  /** A megabyte for each step of scale. */
  final Path file;

  private final Sandbox sandbox;

  /** What an earlier step made. */
  String id = "";

  EditGuard guard;

  /** The recovery line in force. */
  Line recovery;

  public Site(Sandbox sandbox, int scale) throws IOException {
    this.sandbox = sandbox;
    this.scale = scale;
    user = sandbox.user("alice" + scale).with("ROLLCALL_URL", null).as("main");
    secrets = BrokerSecrets.in(Home.from(user.env()).folder().resolve("broker"));
    int port = Sandbox.freePort();
    Broker broker =
        sandbox.startBroker(
            Broker.builder()
                .port(port)
                .url(routes.url())
                .url(RelayUrl.parse("http://127.0.0.1:" + port))
                .secrets(secrets)
                .codeHost("gitlab", sandbox.unreachableUrl())
                .database(sandbox.folder("brokers").resolve(scale + ".db")));
    routes.forwardTo(broker.port());
    repository = Repository.parse(sandbox.unreachableUrl() + "/acme/shop");
    Invite way = secrets.invite(routes.url());
    Home.from(user.env()).addRelay(way);
    client = session("main").open();
    projects = Projects.of(client);
    projects.create("web");
    project = projects.named("web");
    person = Person.of(client);
    relay = OpenSession.projectsOf(client).members().brokerOf("web");
    agent = projects.join("web", Joining.as("lead").withCaps(List.of(OWN_WORK)));
    board = agent.board();
    byte[] bytes = new byte[scale << 20];
    new SplittableRandom(scale).nextBytes(bytes);
    file = Files.write(user.folder().resolve("build.log"), bytes);
    checkOut(200 * scale);
    user.ok(("swarm web " + SWARM).split(" "));

    fillSwarmHistory(144 * scale);
    Invite direct = new Invite(broker.listener(), way.token(), null);
    neighbours = new Neighbours(client, project, direct, 50 * scale);
    neighbours.announce(400 * scale);
    neighbours.work(100 * scale);
    neighbours.fillHistory(2000 * scale);
    for (int n = 0; n < scale; n++) {
      addPlanner(n);
      Devices.Invitation invitation = client.devices().invite();
      recovery = n == 0 ? invitation.recovery() : recovery;
      link(invitation.invite());
    }
    IntStream.range(0, 20 * scale).forEach(n -> client.access().invite("invited-" + n));
    queueFor("main");
    agent.collect();
    client.fetch();
    Path note = Files.writeString(user.folder().resolve("note.txt"), Prose.message(99));
    IntStream.range(0, 100 * scale)
        .parallel()
        .mapToObj(
            n ->
                Draft.of(neighbours.name(n) + "#asleep", Prose.message(n))
                    .attaching(n % 5 == 0 ? List.of(note) : List.of()))
        .forEach(client::send);
  }

  RollcallBuilder session(String name) {
    return Rollcall.builder().home(Home.from(user.env())).session(name);
  }

  /** Someone with an empty home, who has no relay yet. */
  User newcomer() {
    return sandbox.user("new-" + Hex.random(4)).with("ROLLCALL_URL", null);
  }

  /** A session of such a home, at the relay of an invite. */
  Rollcall arriving(Line invite) {
    return Rollcall.builder().home(Home.from(newcomer().env())).relay(invite.relay()).open();
  }

  /** Adds a device, and returns its name. */
  String link(Line invite) {
    String name = "desk-" + Hex.random(4);
    try (Rollcall desk = arriving(invite)) {
      assertThat(desk.devices().link(invite, name).problems()).isEmpty();
    }
    return name;
  }

  /** Has the peers put the site's amount of mail into a session's mailbox at the relay. */
  void queueFor(String session) {
    neighbours.write(new Address(client.address().pubkey(), session), 100 * scale);
  }

  void postRequest() {
    id = agent.post(OWN_TARGET, Prose.message(1)).id();
  }

  /** Makes the readable project {@code plain}, with a small pool. */
  void createReadable() {
    projects.createReadable("plain");
    Board plain = projects.board("plain");
    IntStream.range(0, 20 * scale)
        .forEach(n -> plain.post(NewRequest.of("cap:docs", Prose.message(n))));
  }

  @Override
  public void close() throws IOException {
    client.close();
    neighbours.close();
    routes.close();
  }

  private void checkOut(int files) {
    user.shell(
            """
            set -e
            git init -q -b main
            for n in $(seq %d); do seq $n 2000 > file$n.txt; done
            git add file*.txt
            git -c user.name=alice -c user.email=alice@example.org commit -q -m Start
            """
                .formatted(files))
        .exited(0);
  }

  private void fillSwarmHistory(int samples) {
    Swarm swarm = Swarms.of(client).named("web");
    String controller = Hex.random(16);
    for (int n = 0; n < samples; n++) {
      Snapshot seen = swarm.beginPass(new PassRequest(controller, 60_000));
      SwarmStatus.Capacity capacity = new SwarmStatus.Capacity(0, n % 8, null, "");
      SwarmStatus status = new SwarmStatus(seen.now(), false, List.of(), List.of(), capacity);
      ControllerState memory =
          new ControllerState(
              new ControllerState.LastPass(controller, 0, 0, 0, 8, null),
              ControllerState.Streaks.NONE,
              Map.of(),
              List.of(),
              ControllerState.EMPTY.deaths(),
              List.of(),
              0,
              0);
      swarm.commit(
          new Decision(seen.lease().fence(), List.of(), List.of(), List.of(), memory, status));
    }
    swarm.releaseLease(controller);
  }

  /** An agent of this home, with reservations and open questions. */
  private void addPlanner(int number) {
    try (Rollcall planner = session("planner-" + number).open()) {
      List<String> patterns =
          IntStream.range(300 * number, 300 * number + 300)
              .mapToObj(n -> PATTERNS.get(n % PATTERNS.size()).formatted(n))
              .toList();
      Projects.of(planner)
          .join("web", Joining.as("planner-" + number))
          .reservations()
          .reserve(user.folder(), patterns, Duration.ofDays(1), Prose.line(number));
      for (int n = 0; n < 5; n++) {
        Person.of(planner).ask(Prose.line(5 * number + n), List.of("yes", "no"));
      }
    }
  }
}
