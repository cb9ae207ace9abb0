package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.Decisions;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Posting;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A project and its swarm are the same after every kind of copy, and work goes on. */
class ProjectBackupsTest {
  private static final SigningKey ALICE = SigningKey.generate();
  private static final String SHOP = "/api/projects/shop";
  private static final List<String> VIEWS =
      List.of(
          "",
          "/members",
          "/agents",
          "/requests",
          "/log",
          "/reservations",
          "/swarm",
          "/swarm/snapshot");

  @RegisterExtension final TestBroker broker = new TestBroker();
  @TempDir Path folder;
  private DatabaseLocation database;
  private String replaced;
  private String asker;
  private String worker;
  private String claimed;

  @BeforeEach
  void makeAProject() {
    use(DatabaseLocation.file(folder.resolve("first.db")));
    broker.connectAs(ALICE).post("/api/projects", "{'name':'shop','member':'Alïce'}").expect(201);
    asker = join("asker");
    replaced = join("worker");
    worker = join("worker");
    String done = post();
    move(worker, done, "claim").expect(200);
    move(worker, done, "complete").expect(200);
    post();
    claimed = post();
    move(worker, claimed, "claim").expect(200);
    as(asker).post("/api/presence", "{'status':'idle'}").expect(204);
    as(asker)
        .post(
            "/api/reservations",
            "{'reservations':[{'id':'%s','text':'a'}],'ttl_ms':60000,'seen':0}",
            Hex.random(16))
        .expect(200);
    makeASwarm();
  }

  private void makeASwarm() {
    Wire alice = broker.connectAs(ALICE);
    alice.post(SHOP + "/swarm/settings", "{'quota':2,'caps':['c++']}").expect(200);
    as(worker).post("/api/activity", "{'kind':'input','prompt':'Push?'}").expect(204);
    String pass = "{'controller':'%s','interval_ms':60000}".formatted(Hex.random(16));
    Decisions decided = new Decisions(alice.post(SHOP + "/swarm/pass", pass).expect(200).json());
    alice.post(SHOP + "/swarm/decision", decided.launch("seat-1").json()).expect(200);
  }

  @Test
  void throughABackup() {
    List<JsonNode> before = everything();

    restoreInto(DatabaseLocation.file(folder.resolve("second.db")));

    assertThat(everything()).isEqualTo(before);
    assertThatWorkGoesOn();
  }

  @Nested
  @Tag("slow")
  class OnPostgres {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @Test
    void throughTheMove() {
      List<JsonNode> before = everything();

      Backups.migrate(folder.resolve("first.db"), use(server.location()));

      assertThat(everything()).isEqualTo(before);
      assertThatWorkGoesOn();
    }

    @Test
    void throughBackupsThereAndBack() {
      List<JsonNode> before = everything();

      restoreInto(server.location());
      broker.running();
      restoreInto(DatabaseLocation.file(folder.resolve("second.db")));

      assertThat(everything()).isEqualTo(before);
      assertThatWorkGoesOn();
    }
  }

  private void assertThatWorkGoesOn() {
    move(replaced, claimed, "renew").expect(ErrorCode.HANDLE_REPLACED);
    move(asker, claimed, "claim").expect(ErrorCode.ALREADY_CLAIMED);
    move(worker, claimed, "complete").expect(200);
    assertThat(as(asker).post("/api/notices", "{}").json().get("notices")).hasSize(2);
  }

  private List<JsonNode> everything() {
    Wire alice = broker.connectAs(ALICE);
    return VIEWS.stream().map(view -> alice.get(SHOP + view).expect(200).json()).toList();
  }

  private void restoreInto(DatabaseLocation target) {
    Path backup = folder.resolve(Hex.random(4));
    Backups.backup(database, backup);
    Backups.restore(backup, use(target));
  }

  private DatabaseLocation use(DatabaseLocation location) {
    broker.stop();
    broker.settings.database(location);
    database = location;
    return location;
  }

  private String join(String name) {
    String joining =
        "{'project':'shop','name':'%s','session':'s','caps':['c++'],'card':'é\\u0000','managed':true}";
    return broker
        .connectAs(ALICE)
        .post("/api/join", joining, name)
        .expect(200)
        .json()
        .get("handle")
        .asText();
  }

  private String post() {
    long now = broker.clock.millis();
    Posting posting =
        new Posting(
            Hex.random(16), "shop", "asker", ALICE.pubkey(), "cap:c++", "A\0ß", now, now + 1000);
    as(asker).post("/api/requests", Json.string(posting.sign(ALICE))).expect(200);
    return posting.id();
  }

  private Response move(String handle, String request, String verb) {
    return as(handle).post("/api/requests/" + request + "/" + verb, "{'result':'✓'}");
  }

  private Wire as(String handle) {
    return broker.connect().bearer(handle);
  }
}
