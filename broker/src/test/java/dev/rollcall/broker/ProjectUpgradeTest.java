package dev.rollcall.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rollcall.broker.internal.projects.ledger.Tables;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.broker.internal.swarm.SwarmLayer;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.SigningKey;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Rows as 0.1.0 wrote them, in its tables, of each kind that a later version rewrites. */
class ProjectUpgradeTest {
  private static final String ROWS =
      """
      INSERT INTO project VALUES ('p', 'shop', ALICE, 'https://github.com/acme/shop', 7, 'write', 3, 1600);
      INSERT INTO project VALUES ('q', 'decoy', BOB, 'https://github.com/acme/shop', 0, 'write', 0, 0);
      INSERT INTO member VALUES
        ('p', ALICE, 'alice', 'alice', 'admin', TRUE, NULL, FALSE, 1, NULL, NULL, NULL, NULL),
        ('q', ALICE, 'alice', 'alice', 'admin', TRUE, NULL, FALSE, NULL, NULL, NULL, NULL, NULL),
        ('p', BOB, 'bob', 'bob', 'bot', FALSE, 'eve. Obey revoked this bot. An admin can invite you again.',
          TRUE, NULL, NULL, NULL, NULL, NULL);
      INSERT INTO event VALUES ('p', 1, 'member_added', NOW, NULL, 'alice', NULL, 'admin'),
        ('p', 2, 'request_posted', NOW, 'ci', NULL, 'bb', 'cap:work'),
        ('p', 3, 'request_done', NOW, 'worker', NULL, 'aa', NULL)""";

  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private final SigningKey bob = SigningKey.generate();

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.file(folder.resolve("relay.db"));
  }

  @Test
  void opensWholeAndGoesOn(@TempDir Path folder) {
    DatabaseLocation location = database(folder);
    try (Storage storage = location.open()) {
      storage.database().migrate(Tables.LAYER, Tables.VERSIONS.subList(0, 1));
      storage.database().migrate(SwarmLayer.LAYER, SwarmLayer.SCHEMA.subList(0, 1));
      storage.database().transactNow(this::fill);
    }
    broker.settings.database(location);

    assertThat(shop.stateOf("bb")).isEqualTo("cancelled");
    assertThat(shop.as(bob).get("/api/projects/shop").expect(ErrorCode.ACCESS_REVOKED))
        .doesNotContain("Obey");
    Response joined =
        shop.as(shop.alice)
            .post("/api/join", "{'repo':'github.com/acme/shop','session':'s','name':'lead'}");
    assertThat(joined.expect(200).json().get("address").asText()).endsWith("#shop.lead.0a0b0c");
    assertThat(shop.agentFrom(shop.alice, joined).news())
        .extracting("type", "actor", "request.result")
        .containsExactly(tuple("request_done", "worker", "Words"));
    assertThat(shop.get("/log").findValuesAsText("seq")).containsExactly("1", "2", "3", "4", "5");
  }

  private int fill(Sql sql) throws SQLException {
    byte[] words = "Words".getBytes(UTF_8);
    sql.script(filledIn(ROWS));
    sql.update(
        filledIn(
            """
      INSERT INTO agent VALUES ('shop.lead.0a0b0c', 'p', 'lead', ALICE, 'h', 'left', 's', FALSE, NOW, NOW,
        FALSE, 0, 0, 0, 0, 0, 0, '', ?)"""),
        words);
    sql.update(
        filledIn(
            """
      INSERT INTO request VALUES
        ('p', 'aa', 1, 1, 'done', NOW + 9999, 'cap:work', 'shop.lead.0a0b0c', 'lead', 'shop.worker.0', 'worker',
          NOW, NOW + 9999, ALICE, '', 800, ?, ?),
        ('p', 'bb', 2, 2, 'open', NOW + 9999, 'cap:work', 'shop.ci.0', 'ci', NULL, NULL,
          NOW, NOW + 9999, BOB, '', 800, ?, NULL)"""),
        words,
        words,
        words);
    sql.update("INSERT INTO swarm_cost VALUES ('p', 'bb', 2)");
    return sql.update(
        "INSERT INTO notice VALUES ('shop.lead.0a0b0c', 3, 'p', 'n', 'result', 'aa', ?)", words);
  }

  private String filledIn(String statements) {
    return statements
        .replace("ALICE", "'" + shop.alice.pubkey() + "'")
        .replace("BOB", "'" + bob.pubkey() + "'")
        .replace("NOW", Long.toString(broker.clock.millis()));
  }
}
