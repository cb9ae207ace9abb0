package dev.rollcall.tools.timing;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A broker on a SQLite file, and one home that uses it. The home's session {@code main} is the
 * agent {@code web/lead}, and has the queued mail stored and unread.
 */
final class Site implements AutoCloseable {
  /** The capability of the steps' own requests. No other request asks for it. */
  static final String OWN_WORK = "solo";

  final int queued;
  final User user;
  final Rollcall client;
  final Projects projects;
  final Project project;
  final Agent agent;
  final Relay relay;
  final Neighbours neighbours;

  /** The message or request that an earlier step made. */
  String id = "";

  Site(Sandbox sandbox, int scale) {
    Path database = sandbox.folder("brokers").resolve(scale + ".db");
    Broker broker = sandbox.startBroker(Broker.builder().port(0).database(database));
    queued = 100 * scale;
    user = sandbox.user("alice" + scale).with("ROLLCALL_URL", broker.url().toString()).as("main");
    client = session("main").open();
    projects = Projects.of(client);
    projects.create("web");
    project = projects.named("web");
    relay = OpenSession.projectsOf(client).members().brokerOf("web");
    agent = projects.join("web", Joining.as("lead").withCaps(List.of(OWN_WORK)));

    neighbours = new Neighbours(client, project, 50 * scale);
    neighbours.announce(400 * scale);
    neighbours.work(100 * scale, 1000 * scale);
    neighbours.fillHistory(2000 * scale);
    queueFor("main");
    client.fetch();
    IntStream.range(0, queued)
        .parallel()
        .forEach(n -> client.send(neighbours.name(n) + "#asleep", Prose.message(n)));
    user.ok("swarm", "web", "init", "--quota", "0", "--", "true");
  }

  RollcallBuilder session(String name) {
    return Rollcall.builder().home(Home.from(user.env())).session(name);
  }

  /** Has the peers put the site's amount of mail into a session's mailbox at the relay. */
  void queueFor(String session) {
    neighbours.write(new Address(client.address().pubkey(), session), queued);
  }

  void postRequest() {
    id = agent.post("cap:" + OWN_WORK, Prose.message(1)).id();
  }

  @Override
  public void close() {
    client.close();
    neighbours.close();
  }
}
