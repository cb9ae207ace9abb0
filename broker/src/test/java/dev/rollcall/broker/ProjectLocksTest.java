package dev.rollcall.broker;

import static dev.rollcall.protocol.projects.ProjectLimits.CLAIM_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.PostgresUrl;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two brokers on PostgreSQL, where each project has a lock of its own. */
class ProjectLocksTest {
  private static final long SEED = Long.getLong("seed", 20_260_314);
  private static final long STORAGE_CAP = 100 << 20;

  @RegisterExtension final TestPostgres server = new TestPostgres();
  @RegisterExtension final TestBroker one = new TestBroker();
  @RegisterExtension final TestBroker two = new TestBroker();

  private final SigningKey alice = SigningKey.generate();
  private final CompletableFuture<Void> unstuck = new CompletableFuture<>();
  private Wire admin;
  private PostgresDatabase third;

  private record Agent(String project, String name, Wire wire) {
    Agent start(String verb, String request) {
      wire.start("/api/requests/" + request + "/" + verb, "{}");
      return this;
    }

    Response move(String verb, String request) {
      return start(verb, request).wire.read();
    }
  }

  @BeforeEach
  void shareADatabase() {
    one.settings.database(server.location());
    two.settings.database(server.location()).clock(one.clock);
    admin = one.connectAs(alice);
    two.running();
    third =
        PostgresDatabase.open(
            PostgresUrl.parse(server.url(), Map.of("PGPASSWORD", TestPostgres.PASSWORD)));
  }

  @AfterEach
  void letGo() {
    unstuck.complete(null);
    third.close();
  }

  @Test
  void stuckProjectsDelayNoOtherOnEitherBroker() {
    // More of them than a broker has connections that write.
    List<String> ids = IntStream.range(0, 12).mapToObj(i -> create("stuck" + i)).toList();
    List<Agent> stuck = IntStream.range(0, 12).mapToObj(i -> join(one, "stuck" + i, "a")).toList();
    List<String> requests = stuck.stream().map(this::post).toList();
    Agent rival = join(two, "stuck0", "rival");
    holdUntilUnstuck(
        sql -> {
          for (String id : ids) {
            sql.lock("project " + id);
          }
          return sql.update("UPDATE project SET seq = seq");
        });
    IntStream.range(0, 12).forEach(i -> stuck.get(i).start("claim", requests.get(i)));
    rival.start("claim", requests.get(0));
    awaitALockWait();

    create("free");
    Agent near = join(one, "free", "near");
    Agent far = join(two, "free", "far");
    String request = post(near);
    near.move("claim", request).expect(200);
    far.move("claim", request).expect(ErrorCode.ALREADY_CLAIMED);
    near.move("release", request).expect(200);
    far.move("claim", request).expect(200);
    one.clock.advance(CLAIM_MS);
    await().until(() -> number("SELECT count(*) FROM event WHERE type = 'claim_lapsed'") == 1);
    assertThat(number("SELECT count(*) FROM event WHERE type = 'request_claimed'")).isEqualTo(2);

    unstuck.complete(null);
    assertThat(List.of(stuck.get(0).wire.read().status(), rival.wire.read().status()))
        .containsExactlyInAnyOrder(200, 409);
    stuck.subList(1, 12).forEach(agent -> agent.wire.read().expect(200));
  }

  @Test
  void everyProjectWaitsForAnUpgradeOfTheTablesAndSoForAnOlderBroker() {
    create("shop");
    Agent agent = join(two, "shop", "a");
    String request = post(agent);
    long scope =
        number(
            "SELECT min(classid::bigint) FROM pg_locks l JOIN pg_stat_activity a USING (pid) WHERE locktype = 'advisory' AND objsubid = 2 AND usename = current_user");
    // The one lock under which 0.1.0 does all its work on projects.
    holdUntilUnstuck(
        sql -> {
          sql.send("SELECT pg_advisory_xact_lock(?, 1)", (int) scope);
          return sql.update(
              "UPDATE request SET state = 'claimed', holder = 'old', holder_name = 'old'");
        });

    agent.start("claim", request);
    awaitALockWait();
    unstuck.complete(null);

    assertThat(agent.wire.read().expect(ErrorCode.ALREADY_CLAIMED)).contains("old holds it");
  }

  @Test
  void roomThatAnotherProjectIsTakingIsNotGivenAway() {
    two.stop();
    two.settings.storageCap(STORAGE_CAP);
    create("full");
    create("shop");
    Agent agent = join(two, "shop", "a");
    holdUntilUnstuck(
        sql -> {
          sql.lock("project storage");
          return sql.update("UPDATE project SET bytes = ? WHERE name = 'full'", STORAGE_CAP);
        });

    startPost(agent);
    awaitALockWait();
    unstuck.complete(null);

    agent.wire.read().expect(ErrorCode.STORAGE_FULL);
  }

  @Test
  void racingClaimsHaveOneWinnerAndEachLogAgrees() {
    Random random = new Random(SEED);
    List<String> projects = List.of("p0", "p1", "p2", "p3");
    List<Agent> agents = new ArrayList<>();
    Map<String, List<String>> requests = new HashMap<>();
    for (String project : projects) {
      create(project);
      for (int i = 0; i < 4; i++) {
        agents.add(join(i % 2 == 0 ? one : two, project, "a" + i));
      }
      Agent author = agents.get(agents.size() - 1);
      requests.put(project, List.of(post(author), post(author)));
    }

    Map<String, List<String>> winners = new HashMap<>();
    Map<Agent, String> holds = new HashMap<>();
    for (int round = 0; round < 25; round++) {
      Collections.shuffle(agents, random);
      Map<Agent, String> wanted = new HashMap<>();
      for (Agent agent : agents) {
        if (holds.containsKey(agent)) {
          agent.start("release", holds.get(agent));
        } else {
          wanted.put(agent, requests.get(agent.project).get(random.nextInt(2)));
          agent.start("claim", wanted.get(agent));
        }
      }
      Map<Agent, String> won = new HashMap<>();
      for (Agent agent : agents) {
        Response reply = agent.wire.read();
        if (!wanted.containsKey(agent)) {
          reply.expect(200);
        } else if (reply.status() == 200) {
          won.put(agent, wanted.get(agent));
          winners.computeIfAbsent(wanted.get(agent), first -> new ArrayList<>()).add(agent.name);
        } else {
          reply.expect(ErrorCode.ALREADY_CLAIMED);
        }
      }
      assertThat(won.values()).as("seed %d, round %d", SEED, round).doesNotHaveDuplicates();
      for (String request : wanted.values()) {
        assertThat(won.containsValue(request) || holds.containsValue(request)).isTrue();
      }
      holds = won;
    }

    for (String project : projects) {
      List<JsonNode> log =
          admin
              .get("/api/projects/" + project + "/log")
              .json()
              .get("events")
              .valueStream()
              .toList();
      assertThat(log.stream().map(event -> event.get("seq").asLong()))
          .isEqualTo(LongStream.rangeClosed(1, log.size()).boxed().toList());
      requests
          .get(project)
          .forEach(request -> assertThat(holdersIn(log, request)).isEqualTo(winners.get(request)));
    }
  }

  /** Also checks that each had released the request before the next claimed it. */
  private static List<String> holdersIn(List<JsonNode> log, String request) {
    List<JsonNode> moves =
        log.stream()
            .filter(event -> event.path("request").asText().equals(request))
            .skip(1)
            .toList();
    List<String> holders = new ArrayList<>();
    for (int i = 0; i < moves.size(); i++) {
      assertThat(moves.get(i).get("type").asText())
          .isEqualTo(i % 2 == 0 ? "request_claimed" : "request_released");
      if (i % 2 == 0) {
        holders.add(moves.get(i).get("agent").asText());
      }
    }
    return holders;
  }

  private void holdUntilUnstuck(Database.Work<Integer> work) {
    CompletableFuture<Integer> held = new CompletableFuture<>();
    CompletableFuture<?> ended =
        third.transact(
            "stuck",
            sql -> {
              sql.send("SET LOCAL idle_in_transaction_session_timeout = 0");
              held.complete(work.run(sql));
              return unstuck.join();
            });
    CompletableFuture.anyOf(held, ended).join();
  }

  private void awaitALockWait() {
    await()
        .until(
            () ->
                number(
                        "SELECT count(*) FROM pg_stat_activity WHERE usename = current_user AND wait_event = 'advisory'")
                    > 0);
  }

  private long number(String query) {
    return third.read(sql -> sql.number(query)).join();
  }

  private String create(String project) {
    return admin
        .post("/api/projects", "{'name':'%s','member':'alice'}", project)
        .expect(201)
        .json()
        .get("id")
        .asText();
  }

  private Agent join(TestBroker broker, String project, String name) {
    Response joined =
        admin
            .post("/api/join", "{'project':'%s','session':'s','name':'%s'}", project, name)
            .expect(200);
    return new Agent(project, name, broker.connect().bearer(joined.json().get("handle").asText()));
  }

  private String post(Agent author) {
    String id = startPost(author);
    author.wire.read().expect(200);
    return id;
  }

  private String startPost(Agent author) {
    long now = one.clock.millis();
    Posting posting =
        new Posting(
            Envelope.newId(),
            author.project,
            author.name,
            alice.pubkey(),
            "@alice",
            "Do it.",
            now,
            now + ProjectLimits.DEFAULT_TTL_MS);
    author.wire.start("/api/requests", "%s", Json.string(posting.sign(alice)));
    return posting.id();
  }
}
