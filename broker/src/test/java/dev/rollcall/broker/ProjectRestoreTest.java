package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.protocol.ErrorCode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What those who saw a project go on find, once it is restored from an older backup. */
class ProjectRestoreTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private Shop.Agent lead;
  private Shop.Agent worker;
  private Shop.Agent newcomer;
  private String newcomersAddress;
  private String reopened;
  private String lost;
  private long lastSeen;

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.file(folder.resolve("restored.db"));
  }

  @BeforeEach
  void goOnAndRestore(@TempDir Path folder) {
    DatabaseLocation first = DatabaseLocation.file(folder.resolve("first.db"));
    broker.settings.database(first);
    lead = shop.create("").join(shop.alice, "lead");
    worker = shop.join(shop.alice, "worker");
    reopened = lead.post("cap:work");
    Backups.backup(first, folder.resolve("backup"));

    worker.move("claim", reopened).expect(200);
    lost = lead.post("cap:work");
    newcomer = shop.join(shop.alice, "newcomer");
    newcomersAddress = shop.get("/agents/newcomer").get("address").asText();
    lastSeen = shop.get("").get("seq").asLong();

    shop.restart();
    DatabaseLocation restored = database(folder);
    Backups.restore(folder.resolve("backup"), restored);
    broker.settings.database(restored);
  }

  @Test
  void waitersAndWatchersMissNothingHoweverLongTheLogHasGrown() {
    for (int posted = 0; posted < 5; posted++) {
      JsonNode woken =
          worker
              .wire()
              .post("/api/wait", "{'as':'waiting','after':%d,'wait_ms':0}", lastSeen)
              .json();
      assertThat(woken.get("reason").asText()).isEqualTo("request");
      List<String> types = shop.get("/log?since=" + lastSeen).findValuesAsText("type");
      assertThat(types).startsWith("gap").hasSize(1 + posted);
      lead.post("cap:other");
    }
    assertThat(shop.get("/log").findValuesAsText("type")).containsOnlyOnce("gap").hasSize(10);
  }

  @Test
  void authorsLearnWhatWasLostAndAForgottenAgentGetsItsAddressBack() {
    JsonNode news =
        lead.wire()
            .post("/api/notices", "{'awaited':['%s','%s']}", reopened, lost)
            .expect(200)
            .json();
    assertThat(news.get("lost")).map(JsonNode::asText).containsExactly(lost);

    assertThat(newcomer.heartbeat().expect(ErrorCode.HANDLE_EXPIRED)).contains("restored");
    shop.join(shop.alice, "newcomer");
    assertThat(shop.get("/agents/newcomer").get("address").asText()).isEqualTo(newcomersAddress);
  }
}
