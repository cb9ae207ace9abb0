package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.broker.Backups;
import dev.rollcall.broker.DatabaseLocation;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.projects.ProjectLogs;
import dev.rollcall.client.internal.projects.SignedWork;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A sealed project through its life, on a broker that is honest but may be restored. */
class SealedProjectTest {
  @RegisterExtension final World world = new World();
  private final Path file = world.folder.resolve("broker.db");
  private final Path backup = world.folder.resolve("backup.db");
  private final HomeFolder carol = world.home("carol");
  private final Projects alices = Projects.of(world.open(world.alice, "work"));
  private final Rollcall bobsSession = world.open(world.bob, "work");
  private final Projects bobs = Projects.of(bobsSession);
  private final Projects carols = Projects.of(world.open(carol, "work"));

  @BeforeEach
  void keepADatabase() {
    world.relay.restart(settings -> settings.database(file));
  }

  @Test
  void membersReadEverythingAndTheBrokersFilesHoldNoneOfIt() throws IOException {
    Agent lead = found(alices.create("shop"));
    Agent worker = bobs.join("shop", worker().withCard("PLANTED card"));
    String id = lead.post("cap:work", "PLANTED request").id();
    worker.collect();

    assertThat(texts(inbox(bobsSession))).singleElement().asString().contains("PLANTED request");
    assertThat(worker.claim(id).member()).isEqualTo("alice");
    worker.complete(id, "PLANTED result");
    assertThat(lead.request(id))
        .extracting(WorkRequest::result, WorkRequest::resultMember)
        .containsExactly("PLANTED result", "bob");
    assertThat(shop(alices).agent("worker").card()).isEqualTo("PLANTED card");
    assertThat(shop(bobs).info().founder()).isEqualTo(world.alice.pubkey());
    assertThat(stored()).contains("cap:work").doesNotContain("PLANTED");
  }

  @Test
  void aRepeatedCallDoesNoHarmAndAnotherTextUnderItsIdIsRefused() {
    Agent lead = found(alices.create("shop"));
    Agent worker = bobs.join("shop", worker());
    String text = "é".repeat(Limits.TEXT_BYTES / 2);
    String id = lead.post("cap:work", text).id();
    shop(alices).remove(invite("carol", carol));

    assertThat(lead.post("cap:work", text, Duration.ofHours(1), id).text()).isEqualTo(text);
    assertFails(ErrorCode.NAME_TAKEN, () -> lead.post("cap:work", "No", Duration.ofHours(1), id));
    worker.claim(id);
    worker.complete(id, "");
    assertThat(worker.complete(id, "").resultMember()).isEqualTo("bob");
    assertFails(ErrorCode.REQUEST_CLOSED, () -> worker.complete(id, "Second thoughts"));
  }

  @Test
  void aRemovalReplacesTheKeyAndANewcomerStillReadsWhatCameBefore() {
    Agent lead = found(alices.create("shop"));
    lead.post("cap:work", "Before");
    shop(bobs).info();
    shop(alices).remove("bob");
    Line line = shop(alices).inviteLine("carol", Member.Role.MEMBER);
    lead.post("cap:work", "After");

    assertThat(line.relay().hasOwnToken()).isTrue();
    assertThat(carols.accept(line).member()).isEqualTo("carol");
    assertThat(carols.accept(line).sealed()).isTrue();
    assertThat(shop(carols).requests(null))
        .extracting(WorkRequest::text)
        .containsExactly("Before", "After");
    assertThat(opens(world.bob)).containsExactly(true, false);
    assertFails(ErrorCode.INVITE_USED, () -> bobs.accept(line));
    assertFails(ErrorCode.ACCESS_REVOKED, () -> shop(bobs).info());
  }

  @Test
  void aResultWhoseWorkerWasRemovedSinceEndsTheWaitWithoutItsWords() throws InterruptedException {
    Rollcall session = world.open(world.alice, "lead");
    found(alices.create("shop"));
    Agent lead = Projects.of(session).join("shop", Joining.as("boss"));
    Agent worker = bobs.join("shop", worker());
    String id = lead.post("cap:work", "Port it").id();
    worker.claim(id);
    worker.complete(id, "Parting words");
    shop(alices).remove("bob");

    assertThat(lead.await(Duration.ZERO)).isEqualTo(Wake.RESULT);
    assertThat(texts(inbox(session)))
        .singleElement()
        .asString()
        .contains(id.substring(0, 8), "finished it was removed")
        .doesNotContain("Parting words");
  }

  @Test
  void afterAMemberLeavesOrALineExpiresTheNextWriterMakesAKey() {
    Agent lead = found(alices.create("shop"));
    shop(bobs).remove("bob");
    lead.post("cap:work", "One");
    Line line = shop(alices).inviteLine("carol", Member.Role.MEMBER);
    lead.post("cap:work", "Two", Duration.ofDays(7), Envelope.newId());
    Pubkey known = keyOf(raw().get(1));
    world.clock.advance(Duration.ofMillis(MemberLog.INVITE_MS + 1));

    assertFails(ErrorCode.INVITE_EXPIRED, () -> carols.accept(line));
    alices.join("shop", Joining.as("lead")).post("cap:work", "Three");

    assertThat(opens(world.bob)).containsOnly(false);
    assertThat(keyOf(raw().get(raw().size() - 1))).isNotEqualTo(known);
  }

  @Test
  void aSecondDeviceWorksAsItsMemberAndARevokedOneIsOut() {
    Agent stolen = found(alices.create("shop"));
    String order = stolen.post("cap:work", "Before").id();
    Relay relay = world.raw(world.alice);
    devices(world.alice).start(relay, "laptop");
    devices(carol).accept(world.raw(carol), devices(world.alice).invite(relay, "alice"), "desk");
    carol.setIdentity(world.alice.pubkey());
    stolen.post("cap:work", "Meanwhile");
    Projects desk = Projects.of(world.open(carol, "desk"));
    assertThat(shop(desk).request(order).member()).isEqualTo("alice");

    devices(carol).revoke(world.raw(carol), world.alice.pubkey(), List.of(), null, () -> {});
    String id = desk.join("shop", Joining.as("lead")).post("cap:work", "After").id();

    assertThat(bobs.join("shop", worker()).claim(id).member()).isEqualTo("alice");
    assertThat(shop(bobs).request(order))
        .extracting(WorkRequest::state, WorkRequest::member)
        .containsExactly(WorkRequest.State.CANCELLED, null);
    assertThat(opens(world.alice)).containsExactly(true, true, false);
    assertThatThrownBy(stolen::heartbeat).isInstanceOf(RollcallException.class);
  }

  @Test
  void aTextThatARemovalOvertakesIsSealedAgain() {
    Agent lead = found(alices.create("shop"));
    shop(bobs).info();
    ProjectLogs logs = logsOf(world.alice);
    Relay relay = world.raw(world.alice);
    List<Object> bodies = new ArrayList<>();

    logs.sealing(
        relay,
        "shop",
        texts -> {
          SignedWork work = new SignedWork(logs, texts);
          long now = world.clock.millis();
          Object body =
              work.post(
                  new Posting(
                      Envelope.newId(),
                      work.signedName(),
                      "lead",
                      world.alice.pubkey(),
                      "cap:work",
                      "Late",
                      now,
                      now + 60_000,
                      List.of(),
                      Priority.NORMAL,
                      ""));
          if (bodies.add(body) && bodies.size() == 1) {
            shop(alices).remove("bob");
          }
          String handle = lead.joined().orElseThrow().handle();
          return relay.call(Relay.Call.post("/api/requests", body).bearing(handle), Object.class);
        });

    assertThat(bodies).hasSize(2);
    assertThat(opens(world.bob)).containsExactly(false);
  }

  @Test
  void adminsAtOnceAllGetThrough() {
    found(alices.create("shop"));
    shop(alices).invite("bob", world.bob.pubkey(), Member.Role.ADMIN);
    List<Project> admins = List.of(shop(alices), shop(bobs), shop(alices));

    admins.parallelStream()
        .forEach(
            admin ->
                admin.remove(
                    admin
                        .invite(Hex.random(4), SigningKey.generate().pubkey(), Member.Role.MEMBER)
                        .name()));

    assertThat(shop(bobs).members()).extracting(Member::name).containsExactly("alice", "bob");
  }

  @Test
  @Tag("soak")
  void aMemberCannotFillTheLog() {
    found(alices.create("shop"));
    ProjectLogs logs = logsOf(world.bob);
    Relay relay = world.raw(world.bob);
    Change padded = Change.rotation().with("padding", "x".repeat(2_000_000));

    assertFails(
        ErrorCode.RATE_LIMITED,
        () ->
            IntStream.range(0, 16)
                .forEach(i -> logs.write(relay, "shop", log -> Optional.of(padded))));

    invite("carol", carol);
  }

  @Test
  void theBrokerTakesNoPlainTextAndNoMemberOnItsOwnWord() {
    found(alices.create("shop"));
    Relay raw = world.raw(world.alice);
    Object card = Map.of("project", "shop", "name", "old", "session", "s", "card", "Plain");
    Object member = new Member("carol", carol.pubkey(), Member.Role.ADMIN);

    assertFails(
        ErrorCode.NOT_SEALED, () -> raw.call(Relay.Call.post("/api/join", card), Object.class));
    assertFails(
        ErrorCode.NOT_ALLOWED,
        () -> raw.call(Relay.Call.post("/api/projects/shop/invite", member), Object.class));
  }

  @Test
  void oneMembersJunkHidesNothingAndWakesNobody() {
    Agent lead = found(alices.create("shop"));
    Agent worker = bobs.join("shop", worker());
    lead.post("cap:other", "Good");
    WorkRequest good = raw().get(0);
    String id = Envelope.newId();
    Object moved =
        new Posting(
                id,
                shop(alices).info().id(),
                "lead",
                good.pubkey(),
                "cap:work",
                good.text(),
                good.ts(),
                good.expires())
            .sign(world.alice.key())
            .put("sig", good.sig());
    String handle = lead.joined().orElseThrow().handle();
    world
        .raw(world.alice)
        .call(Relay.Call.post("/api/requests", moved).bearing(handle), Object.class);

    worker.collect();
    assertThat(inbox(bobsSession)).isEmpty();
    assertThat(worker.requests(null)).extracting(WorkRequest::text).containsExactly("Good");
    assertThat(worker.board().overview("cap:work").requests()).isEmpty();
    assertThat(worker.board().overview("cap:").requests()).hasSize(1);
    assertFails(ErrorCode.BAD_SIGNATURE, () -> worker.claim(id));
  }

  @Test
  void aRestoredBrokerGetsTheLogBackEvenFromAMemberItHasLost() {
    Agent lead = found(alices.create("shop"));
    backUp();
    invite("carol", carol);
    shop(alices).remove("bob");
    shop(carols).info();
    restore();

    assertThat(shop(carols).members()).extracting(Member::name).containsExactly("alice", "carol");
    assertFails(ErrorCode.ACCESS_REVOKED, () -> shop(bobs).info());
    assertThat(shop(carols).request(lead.post("cap:work", "On").id()).text()).isEqualTo("On");
  }

  @Test
  void aForkIsRefusedAndTrustingItBringsNoRemovedMemberBack() {
    found(alices.create("shop"));
    shop(alices).invite("bob", world.bob.pubkey(), Member.Role.ADMIN);
    invite("carol", carol);
    backUp();
    shop(alices).remove("bob");
    shop(carols).info();
    restore();
    shop(bobs).createBot("planted");

    assertFails(ErrorCode.CHAIN_CHANGED, () -> shop(alices).members());
    assertFails(ErrorCode.CHAIN_CHANGED, () -> shop(carols).members());
    assertFails(ErrorCode.NOT_ALLOWED, () -> shop(carols).trust());
    shop(alices).trust();
    shop(carols).trust();

    assertThat(shop(carols).members()).extracting(Member::name).containsExactly("alice", "carol");
  }

  @Test
  void anotherProjectUnderTheNameIsRefusedUntilItIsTrusted() {
    found(alices.create("shop"));
    shop(bobs).info();
    shop(alices).delete();
    assertFails(ErrorCode.UNKNOWN_PROJECT, () -> shop(bobs).info());
    found(alices.createReadable("shop"));

    assertFails(ErrorCode.CHAIN_CHANGED, () -> bobs.join("shop", worker().withCard("Secret")));
    assertThat(shop(bobs).trust().sealed()).isFalse();
    bobs.join("shop", worker());
  }

  @Test
  void sealingKeepsWhatWasStoredAndOutlastsARestore() {
    Agent lead = found(alices.createReadable("shop"));
    Agent worker = bobs.join("shop", worker().withCard("Card"));
    String done = lead.post("cap:work", "Old").id();
    String open = lead.post("cap:work", "Open").id();
    worker.claim(done);
    worker.complete(done, "Result");
    backUp();
    assertFails(ErrorCode.NOT_ALLOWED, () -> shop(bobs).seal());

    assertThat(shop(alices).seal().sealed()).isTrue();
    shop(alices).seal();

    assertThat(
            raw().stream()
                .flatMap(it -> Stream.of(it.text(), it.sig(), it.result(), it.resultSig()))
                .filter(Objects::nonNull))
        .hasSize(6)
        .allMatch(text -> GroupKey.namedIn(text).isPresent());
    assertThat(worker.request(done))
        .extracting(
            WorkRequest::text, WorkRequest::member, WorkRequest::result, WorkRequest::resultMember)
        .containsExactly("Old", "alice", "Result", "bob");
    assertThat(shop(bobs).agent("worker").card()).isEqualTo("Card");
    worker.claim(open);
    assertThat(worker.complete(open, "New").resultMember()).isEqualTo("bob");

    restore();
    assertThat(shop(bobs).info().sealed()).isTrue();
    shop(alices).seal();
    assertThat(worker.request(done).result()).isEqualTo("Result");
  }

  @Test
  void aMemberWhoMissedTheSealingTakesTheKeysThatAdminsReplacedSince() {
    letBobKnowABot();

    shop(alices).seal();
    replaceTheBot(alices);

    assertThat(shop(bobs).members()).isEqualTo(shop(alices).members());
  }

  @Test
  void sealingSwapsNoKeyThatAMemberKnew() {
    letBobKnowABot();

    replaceTheBot(alices);
    shop(alices).seal();

    assertFails(ErrorCode.CHAIN_CHANGED, () -> shop(bobs).members());
  }

  @Test
  void aFounderWhomAMemberNeverSawReplacesNoKeyThatTheyKnew() {
    letBobKnowABot();
    shop(alices).invite("carol", carol.pubkey(), Member.Role.ADMIN);

    shop(carols).seal();
    replaceTheBot(carols);

    assertFails(ErrorCode.CHAIN_CHANGED, () -> shop(bobs).members());
  }

  private void letBobKnowABot() {
    found(alices.createReadable("shop"));
    shop(alices).createBot("ci");
    assertThat(shop(bobs).members()).hasSize(3);
  }

  private static void replaceTheBot(Projects admin) {
    shop(admin).revokeBot("ci");
    shop(admin).createBot("ci");
  }

  /** Lets bob in, and returns alice's agent. */
  private Agent found(ProjectInfo made) {
    invite("bob", world.bob);
    return alices.join(made.name(), Joining.as("lead"));
  }

  private String invite(String name, HomeFolder home) {
    return shop(alices).invite(name, home.pubkey(), Member.Role.MEMBER).name();
  }

  private static Project shop(Projects projects) {
    return projects.named("shop");
  }

  private static Joining worker() {
    return Joining.as("worker").withCaps(List.of("work"));
  }

  private OwnDevices devices(HomeFolder home) {
    ProjectLogs logs = logsOf(home);
    return new OwnDevices(logs.identities(), logs.store(), logs.self());
  }

  private ProjectLogs logsOf(HomeFolder home) {
    return OpenSession.projectsOf(world.open(home, "tool")).members().logs();
  }

  /** The requests as the broker has them. */
  private List<WorkRequest> raw() {
    Relay.Call list = Relay.Call.get("/api/projects/shop/requests");
    try {
      return world.raw(world.alice).call(list, WorkRequest.Page.class).requests();
    } catch (RollcallException revoked) {
      return world.raw(world.bob).call(list, WorkRequest.Page.class).requests();
    }
  }

  /** For each stored request, whether a home has its key. */
  private List<Boolean> opens(HomeFolder home) {
    ProjectLogs logs = logsOf(home);
    String id = logs.pin("shop").orElseThrow().id();
    return raw().stream()
        .map(request -> logs.store().read(sql -> new StoredLogs(sql).secret(id, keyOf(request))))
        .map(Optional::isPresent)
        .toList();
  }

  private static Pubkey keyOf(WorkRequest stored) {
    return GroupKey.namedIn(stored.text()).orElseThrow();
  }

  private String stored() throws IOException {
    world.relay.close();
    return new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1);
  }

  private void backUp() {
    Backups.backup(DatabaseLocation.file(file), backup);
  }

  private void restore() {
    world.relay.close();
    Backups.restore(backup, DatabaseLocation.file(file));
    keepADatabase();
  }
}
