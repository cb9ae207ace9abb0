package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Watch;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kills either of two brokers behind nginx, and crashes their database, under load. */
@Tag("soak")
class FailoverIT {
  private static final int ROUNDS = Integer.getInteger("rollcall.rounds", 10);

  @RegisterExtension final TestPostgres database = new TestPostgres();
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Workload load = new Workload();
  private final List<Rollcall> visits = new ArrayList<>();
  private ProxiedBrokers brokers;

  @BeforeEach
  void startBrokers() throws IOException {
    database.setFsync(true);
    database.execute("DO $$ BEGIN ASSERT current_setting('fsync') = 'on'; END $$");
    brokers = new ProxiedBrokers(sandbox, database);
  }

  @AfterEach
  void endTheVisitsAndStopSyncing() {
    visits.forEach(Rollcall::close);
    database.setFsync(false);
  }

  @AfterEach
  void theLogsHoldNoSecretAndNoStackTrace() {
    assertThat(brokers.logs())
        .doesNotContain(TestPostgres.PASSWORD, brokers.invite.token(), "\tat ");
  }

  @Test
  void nothingAcceptedIsLostAndOrderHolds() {
    List<BareMail> bare =
        Stream.generate(() -> new BareMail(brokers.invite, Outages.CODES)).limit(3).toList();
    bare.forEach(mail -> Stream.<Runnable>of(mail::send, mail::receive).forEach(load::repeat));
    sandbox.user("alice").pairWith(sandbox.user("bob"));
    Queue<String> sent = new ConcurrentLinkedQueue<>();
    Queue<String> read = new ConcurrentLinkedQueue<>();

    try (Rollcall bob = session("bob").onMessage(mail -> read.add(mail.id())).start();
        Rollcall alice = session("alice").start()) {
      load.repeat(() -> sent.add(alice.send("bob#api", "load").id()));
      breakThings(bare.get(0)::acceptedCount, read::size);
      load.finish();

      await().atMost(Duration.ofMinutes(5)).until(() -> alice.undelivered().isEmpty());
      await().atMost(Running.PATIENCE).until(() -> read.size() >= sent.size());
      assertThat(List.copyOf(read)).isEqualTo(List.copyOf(sent));
      assertThat(bob.discover().identities()).hasSize(2);
    }
    bare.forEach(BareMail::assertNothingLost);
    System.out.printf(
        "%d rounds: %d sealed messages, %d bare ones%n",
        ROUNDS, sent.size(), bare.stream().mapToLong(BareMail::acceptedCount).sum());
  }

  @Test
  void noClaimHasTwoHoldersAndStreamsMissNothing() {
    Projects projects = Projects.of(visit("asker"));
    projects.create("shop");
    Agent asker = projects.join("shop", Joining.as("asker"));
    ClaimRace race = new ClaimRace(asker, Stream.of("a", "b", "c", "d").map(this::rival).toList());
    URI stream = URI.create(brokers.invite.url() + "/api/projects/shop/events");
    RestlessReader restless = new RestlessReader(stream, asker.joined().orElseThrow().handle());
    Queue<Event> watched = new ConcurrentLinkedQueue<>();
    Project shop = projects.named("shop");

    try (Watch watch = shop.watch(0, watched::add)) {
      load.repeat(race::runOne);
      load.repeat(restless::readSome);
      breakThings(race::finished, watched::size, restless::lastId);
      load.finish();

      long last = Outages.through(shop::info).seq();
      await()
          .atMost(Running.PATIENCE)
          .failFast(watch.ended()::isDone)
          .until(() -> watched.size() >= last);
      await()
          .atMost(Running.PATIENCE)
          .until(
              () -> {
                restless.readSome();
                return restless.lastId() >= last;
              });
      List<Long> all = LongStream.rangeClosed(1, last).boxed().toList();
      assertThat(watched.stream().map(Event::seq).toList()).isEqualTo(all);
      assertThat(restless.ids()).isEqualTo(all);
    }
    race.assertRecordedIn(List.copyOf(watched));
    System.out.printf(
        "%d rounds: %d contested claims, %d events%n", ROUNDS, race.finished(), watched.size());
  }

  /** Every counter must move after each blow, so the broker that is left serves alone. */
  private void breakThings(LongSupplier... counters) {
    Runnable awaitProgress = () -> Stream.of(counters).forEach(load::awaitProgress);
    for (int round = 0; round < ROUNDS; round++) {
      awaitProgress.run();
      brokers.kill(round % 2);
      awaitProgress.run();
      brokers.start(round % 2);
      awaitProgress.run();
      database.crashAndRestart();
    }
    awaitProgress.run();
  }

  private Agent rival(String name) {
    return Projects.of(visit(name)).join("shop", Joining.as(name).withCaps(List.of("race")));
  }

  private Rollcall visit(String session) {
    Rollcall visit = session("alice").session(session).open();
    visits.add(visit);
    return visit;
  }

  private RollcallBuilder session(String user) {
    return Rollcall.builder()
        .home(Home.at(sandbox.user(user).home()))
        .relay(brokers.invite)
        .session("api");
  }
}
