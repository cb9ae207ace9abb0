package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Access;
import dev.rollcall.client.Attachments;
import dev.rollcall.client.Attention;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Asker;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Follower;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Question;
import dev.rollcall.client.projects.Watch;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/** The library, in a JVM that has run it before. It reaches every route. */
final class Calls extends Script {
  /** The listed types that do work. The others are values and settings. */
  private static final String SERVICES =
      "Access|Agent|Asker|Attachments|Board|Broadcasts|Devices|EditGuard|Follower|Mailboxes|Pairing"
          + "|Peers|Person|Project|Projects|Reservations|Rollcall|Swarm|Swarms";

  private static final String CONTROLLER = "0".repeat(32);

  Calls() {
    super("Calls", 2, 5);
    mail();
    identity();
    person();
    projects();
    members();
    agent();
    pool();
    broadcasts();
    reservations();
    swarm();
    otherRoutes();
    excuse(
        "they give or set what the session holds",
        "Agent.board, Agent.joined, Agent.reservations, Board.agent, Board.broadcasts, Board.project, Board.reservations, Follower.setMode, Follower.handOver, Mailboxes.attach, Mailboxes.detach, Person.notifier, Person.notifierFailure, Project.board, Project.relay, Projects.agent, Projects.board, Projects.named, Rollcall.access, Rollcall.address, Rollcall.attachments, Rollcall.devices, Rollcall.home, Rollcall.mailboxes, Rollcall.onMessage, Rollcall.pairing, Rollcall.relayFeatures, Rollcall.setSummary, Rollcall.setWakeable, Rollcall.sharesSession, Swarms.named");
    excuse(
        "they are a timed call, or part of one, under another name",
        "Access.tokenFor, Agent.cancel, Agent.leaveForGood, Agent.request, Agent.requests, Agent.watch, Board.forEachRequest, EditGuard.close, Follower.close, Mailboxes.attachEnded, Peers.nameOf, Peers.names, Peers.resolve, Person.watch, Project.request, Project.requests, Project.watch, Rollcall.close, Rollcall.receive");
    excuse(
        "commands time them",
        "Mailboxes.rejectUnreadFrom, Pairing.accept, Pairing.reject, Pairing.request, Person.setNotifier, Person.testNotifier, Swarm.revokeBot");
  }

  @Override
  List<String> subjects(Site site) throws IOException {
    Pattern method = Pattern.compile("  (?!static)\\S.* (\\w+)\\(.*");
    List<String> calls = new ArrayList<>();
    String type = "";
    for (String line : Files.readAllLines(Checkout.PROJECT.resolve("client/api.txt"))) {
      Matcher member = method.matcher(line);
      if (!line.startsWith(" ")) {
        type = line.substring(line.lastIndexOf('.') + 1);
      } else if (type.matches(SERVICES) && member.matches()) {
        calls.add(type + "." + member.group(1));
      }
    }
    assertThat(calls).contains("Board.post");
    return calls;
  }

  private void mail() {
    time("open and close", s -> s.session("brief").open().close());
    time("start and close", s -> s.session("brief").start().close());
    time("Rollcall.discover", s -> s.client.discover());
    time("Rollcall.send", s -> s.id = s.client.send("peer-1#api", Prose.message(1)).id());
    time("Rollcall.status", s -> s.client.status(s.id));
    time("Rollcall.resend", s -> s.client.resend(s.id, null));
    time("Rollcall.send to an agent", s -> s.client.send(Draft.of("web/agent-7", "Which?")));
    time(
        "Rollcall.send with a file",
        s -> s.id = s.client.send(Draft.of("self#files", "Log").attaching(List.of(s.file))).id());
    time(
        "Attachments.fetch",
        s -> inSession(s, "files", reader -> reader.attachments().fetch(wanted(s))));
    time("Rollcall.undelivered", s -> s.client.undelivered());
    time("Rollcall.history", s -> s.client.history(null, "", 100));
    time("Rollcall.history of a peer", s -> s.client.history("peer-7", "", 100));
    time("Rollcall.history of an agent", s -> s.client.history("web/agent-7", "", 100));
    time("Rollcall.history, searching in vain", s -> s.client.history(null, "größe nie", 100));
    time("Rollcall.peek", s -> s.client.peek());
    time("Rollcall.unread", s -> s.client.unread(Set.of(Message.Kind.TEXT)));
    time("Rollcall.unreadIds", s -> s.client.unreadIds(Set.of(Message.Kind.BROADCAST)));
    time("Rollcall.urgentIds", s -> s.client.urgentIds());
    time("Rollcall.quietNoticeIds", s -> s.client.quietNoticeIds());
    time("Rollcall.remindOfQuestions", s -> s.client.remindOfQuestions());
    time("Rollcall.take of one", s -> s.client.take(1, 1).close());
    time("Rollcall.sync", s -> s.client.sync());
    time("Rollcall.fetch of nothing", s -> s.client.fetch());
    time("Rollcall.checkRelays", s -> s.client.checkRelays());
    time("Rollcall.relayClocks", s -> s.client.relayClocks());
    time("Mailboxes.ended", s -> s.client.mailboxes().ended());
    time("Mailboxes.nameOf", s -> s.client.mailboxes().nameOf(s.client.address()));
    for (String target : List.of("self#oracle", Site.OWN_TARGET, Question.HUMAN)) {
      Question question = Question.of(target, Answers.QUESTION);
      time(
          "Asker.ask " + target,
          Answers.given(target, s -> new Asker(() -> s.session("main")).ask(question)));
    }
  }

  private void identity() {
    Pubkey guest = SigningKey.generate().pubkey();
    time("Peers.add", s -> s.client.home().peers().add("guest", guest));
    time("Peers.list", s -> s.client.home().peers().list());
    time("Peers.remove", s -> s.client.home().peers().remove("guest"));
    time("Pairing.requests", s -> s.client.pairing().requests());
    time("Pairing.asked", s -> s.client.pairing().asked());
    time("Pairing.awaitsAnswer", s -> s.client.pairing().awaitsAnswer());
    time("Devices.invite", s -> s.id = s.client.devices().invite().invite().encode());
    time("Devices.link", s -> s.id = s.link(Line.parse(s.id)));
    time("Devices.list", s -> s.client.devices().list());
    time("Devices.sync", s -> s.client.devices().sync());
    time("Devices.revoke", s -> s.client.devices().revoke(s.id, List.of()));
    time("Devices.recovery", s -> s.recovery = s.client.devices().recovery(s.recovery));
    time("Devices.trust", s -> s.client.devices().trust("peer-3"));
    time("Devices.identityOf", s -> s.client.devices().identityOf(guest));
    time("Access.invite", s -> s.client.access().invite("guest"));
    time("Access.list", s -> s.client.access().list());
    time("Access.revoke", s -> s.client.access().revoke("guest", List.of()));
    time("Access.usage", s -> asOperator(s, Access::usage));
    untimed(s -> s.id = s.neighbours.nextStranger());
    time("Access.free", s -> asOperator(s, access -> access.free(List.of(s.id), true)));
  }

  private void person() {
    time("Person.ask", s -> s.id = s.person.ask(Prose.line(1), List.of("yes", "no")));
    time("Person.attention", s -> s.person.attention());
    time("Person.stored", s -> s.person.stored());
    time("Person.answer", s -> s.person.answer(s.id, "yes"));
    time("Person.raise", s -> s.id = s.person.raise(Attention.Kind.PROMPT, "Bash"));
    time("Person.withdraw", s -> s.person.withdraw(s.id));
    untimed(s -> s.id = s.neighbours.writeToPerson());
    time("Person.dismiss", s -> s.person.dismiss(s.id));
    time("Person.callIfNeeded, with no notifier", s -> s.person.callIfNeeded());
  }

  private void projects() {
    time("Projects.list", s -> s.projects.list());
    time("Projects.listings", s -> s.projects.listings());
    time("Projects.defaultProject", s -> s.projects.defaultProject());
    time("Projects.createReadable", s -> s.projects.createReadable("brief"));
    Pubkey guest = SigningKey.generate().pubkey();
    time(
        "Project.invite, in a readable one",
        s -> s.projects.named("brief").invite("guest", guest, Member.Role.MEMBER));
    time("Project.trust of a key", s -> s.projects.named("brief").trust("guest", guest));
    time("Project.remove, in a readable one", s -> s.projects.named("brief").remove("guest"));
    time(
        "Project.setRepository",
        s -> s.projects.named("brief").setRepository(s.repository, null, null));
    untimed(s -> s.projects.named("brief").delete());
    time("Projects.create", s -> s.projects.create("brief"));
    untimed(s -> s.projects.named("brief").delete());
    untimed(Site::createReadable);
    time("Project.seal", s -> s.projects.named("plain").seal());
    time("Project.delete", s -> s.projects.named("plain").delete());
  }

  private void members() {
    time(
        "Project.invite",
        s -> s.project.invite("guest", SigningKey.generate().pubkey(), Member.Role.MEMBER));
    time("Project.remove", s -> s.project.remove("guest"));
    time(
        "Project.inviteLine",
        s -> {
          Line line = s.project.inviteLine("late-" + Hex.random(4), Member.Role.MEMBER);
          s.id = line.encode();
        });
    time(
        "Projects.accept, in a new home",
        s -> {
          try (Rollcall late = s.arriving(Line.parse(s.id))) {
            Projects.of(late).accept(Line.parse(s.id));
          }
        });
    time("Project.createBot", s -> s.id = s.project.createBot("bot-" + Hex.random(4)).name());
    time("Project.revokeBot", s -> s.project.revokeBot(s.id));
    time("Project.trust", s -> s.project.trust());
    time("Project.info", s -> s.project.info());
    time("Project.members", s -> s.project.members());
    time("Project.changedKeys", s -> s.project.changedKeys());
    time("Project.agents", s -> s.project.agents());
    time("Project.agent", s -> s.project.agent("agent-7"));
    time("Project.events", s -> s.project.events(null, event -> {}));
  }

  private void agent() {
    time(
        "Projects.join",
        s -> inSession(s, "guest", guest -> Projects.of(guest).join("web", Joining.as("guest"))));
    untimed(s -> inSession(s, "guest", guest -> guest.send("web/lead", "Hello")));
    time("Agent.collect, as a newcomer", s -> asGuest(s, Agent::collect));
    time("Agent.leave", s -> asGuest(s, Agent::leave));
    time("Project.release", s -> s.project.release("guest"));
    time("Agent.resume", s -> s.agent.resume());
    time("Agent.heartbeat", s -> s.agent.heartbeat());
    time("Agent.check", s -> s.agent.check());
    time("Agent.idle", s -> s.agent.idle());
    time("Agent.active", s -> s.agent.active());
    time("Agent.collect", s -> s.agent.collect());
    time(
        "Agent.await, with mail waiting",
        s -> assertThat(s.agent.await(Duration.ZERO)).isNotEqualTo(Wake.TIMEOUT));
    time("Agent.follow", s -> s.agent.follow(end -> {}).close());
    time("Follower.takeWake", s -> following(s, Follower::takeWake));
    time("Follower.unreadOffers", s -> following(s, Follower::unreadOffers));
    time(
        "Board.watch, to its first event",
        s -> {
          CompletableFuture<Event> first = new CompletableFuture<>();
          Watch watch = s.board.watch(s.project.info().seq() - 1, first::complete);
          first.get();
          watch.close();
        });
  }

  private void pool() {
    time("Agent.post", Site::postRequest);
    time("Board.request", s -> s.board.request(s.id));
    time("Agent.claim", s -> s.agent.claim(s.id));
    time("Agent.renew", s -> s.agent.renew(s.id));
    time("Agent.release", s -> s.agent.release(s.id, "Not mine"));
    time("Board.reassign", s -> s.board.reassign(s.id, "web/lead"));
    time("Board.cancel", s -> s.board.cancel(s.id));
    NewRequest work = NewRequest.of(Site.OWN_TARGET, Prose.message(1));
    time("Board.post", s -> s.id = s.project.board().post(work.withId(Envelope.newId())).id());
    time("Agent.claimNext", s -> s.id = s.agent.claimNext().id());
    time("Agent.fail", s -> s.agent.fail(s.id, Prose.message(2)));
    time("Board.reassign, as a member", s -> s.project.board().reassign(s.id, null));
    time("Board.cancel, as a member", s -> s.project.board().cancel(s.id));
    untimed(Site::postRequest);
    untimed(s -> s.agent.claim(s.id));
    time("Agent.complete with a file", s -> s.agent.complete(s.id, "Log", List.of(s.file)));
    time("Projects.fetch", s -> s.projects.fetch(wanted(s), null));
    time("Board.post after many", s -> s.id = postAfterMany(s));
    time("Agent.claim after many", s -> s.agent.claim(s.id));
    time("Agent.complete", s -> s.agent.complete(s.id, Prose.message(2)));
    time("Agent.claims", s -> s.agent.claims(50));
    time("Board.forEachAmong, of one", s -> s.board.forEachAmong(Set.of(s.id), request -> {}));
    time("Agent.offers, with none", s -> s.agent.offers(3));
    time("Board.hasAgentFor", s -> s.board.hasAgentFor("cap:review"));
    time("Board.requests, the open ones", s -> s.board.requests(WorkRequest.State.OPEN));
    time("Board.overview", s -> s.board.overview(null));
    time("Board.overview, searching in vain", s -> s.board.overview("größe nie"));
  }

  private void broadcasts() {
    time("Broadcasts.post", s -> s.id = pin(s.board));
    time("Broadcasts.find", s -> s.board.broadcasts().find(s.id).orElseThrow());
    time("Broadcasts.status", s -> s.board.broadcasts().status(s.id));
    time("Projects.status", s -> s.projects.status(s.id, null, mail -> mail, status -> status));
    time("Broadcasts.unpin", s -> s.board.broadcasts().unpin(s.id));
    time("Broadcasts.post, as a member", s -> s.id = pin(s.project.board()));
    time("Broadcasts.unpin, as a member", s -> s.project.board().broadcasts().unpin(s.id));
    time("Broadcasts.pins", s -> s.board.broadcasts().pins());
    time("Broadcasts.fallenPins", s -> s.board.broadcasts().fallenPins());
    time("Broadcasts.latest", s -> s.board.broadcasts().latest(any -> true, 100));
  }

  private void reservations() {
    List<String> patterns = List.of("lib/cart/", "lib/**/*.css", "pom.xml");
    time(
        "Reservations.reserve",
        s -> s.agent.reservations().reserve(s.user.folder(), patterns, Duration.ofHours(1), ""));
    time("Reservations.list", s -> s.agent.reservations().list());
    time("Reservations.covering", s -> s.agent.reservations().covering(paths(s, "src/m4/A")));
    time("Reservations.check", s -> s.agent.reservations().check(paths(s, "free/A")));
    time("Projects.checkReservations", s -> s.projects.checkReservations(null, paths(s, "free/A")));
    time(
        "Agent.guardEdits, until it stops an edit",
        s -> {
          s.guard = s.agent.guardEdits(s.user.folder());
          Awaitility.await()
              .atMost(Running.PATIENCE)
              .pollInterval(Duration.ofMillis(2))
              .until(() -> !s.guard.beforeEdit(paths(s, "src/m4/A")).isEmpty());
        });
    time("EditGuard.beforeEdit", s -> s.guard.beforeEdit(paths(s, "free/" + Hex.random(4))));
    untimed(s -> s.guard.close());
    time(
        "Reservations.unreserve", s -> s.agent.reservations().unreserve(s.user.folder(), patterns));
  }

  private void swarm() {
    time("Swarms.report", s -> Swarms.of(s.client).report(Activity.turn()));
    time("Swarm.record", s -> swarmOf(s).record());
    time("Swarm.observe", s -> swarmOf(s).observe());
    time("Swarm.lostReports", s -> swarmOf(s).lostReports());
    time("Swarm.reportBottleneck", s -> swarmOf(s).reportBottleneck("reviews"));
    time("Swarm.configure", s -> swarmOf(s).configure(swarmOf(s).record().settings()));
    time("Swarm.prepareBot", s -> swarmOf(s).prepareBot());
    time("Swarm.setQuota", s -> swarmOf(s).setQuota(0));
    time("Swarm.beginPass", s -> swarmOf(s).beginPass(new PassRequest(CONTROLLER, 60_000)));
    time("Swarm.releaseLease", s -> swarmOf(s).releaseLease(CONTROLLER));
    time("Swarm.hold", s -> swarmOf(s).hold());
    time("Swarm.stop", s -> swarmOf(s).stop());
    time("Swarm.resume", s -> swarmOf(s).resume());
    excuse("a pass that launches a seat times them", "Swarm.commit, Swarm.joinSeat");
  }

  /** Those that the calls above reach seldom or never. */
  private void otherRoutes() {
    untimed(s -> s.relay.stream(Relay.Call.get("/metrics"), line -> {}));
    untimed(s -> s.relay.call(Relay.Call.get("/openapi.json"), Object.class));
    untimed(
        s -> post(s, "/attachments/discard", Map.of("attachment_ids", List.of(Envelope.newId()))));
    untimed(s -> post(s, "/ack", Map.of("me", s.client.address(), "ack", cursor(s))));
    untimed(s -> postAsAgent(s, "/api/author", Map.of("address", s.client.address())));
    untimed(s -> postAsAgent(s, "/api/wake", Map.of("offered", List.of(Envelope.newId()))));
    untimed(s -> postAsAgent(s, "/api/wait", Map.of("as", "working", "wait_ms", 0)));
    untimed(s -> postAsAgent(s, "/api/reservations/wait", Map.of("since", 0, "wait_ms", 0)));
  }

  private static String cursor(Site s) {
    s.neighbours.write(s.client.address(), 1);
    return s.relay.recv(s.client.address(), null, 0).cursor();
  }

  private static void post(Site s, String path, Object body) {
    s.relay.call(Relay.Call.post(path, body), Object.class);
  }

  private static void postAsAgent(Site s, String path, Object body) {
    String handle = s.agent.joined().orElseThrow().handle();
    s.relay.call(Relay.Call.post(path, body).bearing(handle), Object.class);
  }

  private static String postAfterMany(Site s) {
    List<String> done =
        s.board.requests(WorkRequest.State.DONE, any -> true, 10 * s.scale).stream()
            .map(WorkRequest::id)
            .toList();
    return s.board.post(NewRequest.of(Site.OWN_TARGET, "Sum up").withAfter(done)).id();
  }

  private static String pin(Board board) {
    return board.broadcasts().post(NewBroadcast.of(Prose.message(3)).withPin(true)).id();
  }

  private static Attachments.Wanted wanted(Site s) {
    return Attachments.Wanted.of(s.id).into(s.newcomer().folder());
  }

  private static List<Path> paths(Site s, String file) {
    return List.of(s.user.folder().resolve(file));
  }

  private static Swarm swarmOf(Site s) {
    return Swarms.of(s.client).named("web");
  }

  private static void following(Site s, Consumer<Follower> work) {
    try (Follower follower = s.agent.follow(end -> {})) {
      work.accept(follower);
    }
  }

  private static void asGuest(Site s, Consumer<Agent> work) {
    inSession(s, "guest", guest -> work.accept(Projects.of(guest).agent()));
  }

  private static void inSession(Site s, String name, Consumer<Rollcall> work) {
    try (Rollcall session = s.session(name).open()) {
      work.accept(session);
    }
  }

  private static void asOperator(Site s, Consumer<Access> work) {
    Invite way = s.secrets.asOperator(s.relay.access()).orElseThrow();
    try (Rollcall operator = s.session("operator").relay(way).open()) {
      work.accept(operator.access());
    }
  }
}
