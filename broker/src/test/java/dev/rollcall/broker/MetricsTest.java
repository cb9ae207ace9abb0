package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
  private static final SigningKey ALICE = SigningKey.generate();

  @RegisterExtension final TestBroker broker = new TestBroker();

  @Test
  void countsWhatHappened() {
    broker.settings.rosterCap(2).queueCap(2);
    Wire alice = broker.connectAs(ALICE);
    String announcement = "{'pubkey':'%s','session_id':'%s'}";
    alice.post("/announce", announcement, ALICE.pubkey(), "old").expect(202);
    broker.clock.advance(Limits.LIVE_MS);
    alice.post("/announce", announcement, ALICE.pubkey(), "new").expect(202);
    alice.post("/announce", announcement, ALICE.pubkey(), "late").expect(ErrorCode.ROSTER_FULL);
    broker.connect().post("/send", "[]").expect(ErrorCode.LOGIN_REQUIRED);
    double commitsBefore = scrape().get("rollcall_commit_seconds_count");
    for (int i = 0; i < 3; i++) {
      alice.post("/send", "{'to':'%s#old','payload':1}", ALICE.pubkey()).expect(202);
    }

    Map<String, Double> metrics = scrape();

    assertThat(metrics)
        .containsEntry("rollcall_roster_sessions{state=\"live\"}", 1.0)
        .containsEntry("rollcall_roster_sessions{state=\"away\"}", 1.0)
        .containsEntry("rollcall_queued_messages", 2.0)
        .containsEntry("rollcall_evictions_total", 1.0)
        .containsEntry("rollcall_refusals_total{code=\"ROSTER_FULL\"}", 1.0)
        .containsEntry("rollcall_refusals_total{code=\"LOGIN_REQUIRED\"}", 1.0)
        .containsEntry("rollcall_refusals_total{code=\"STORAGE_FULL\"}", 0.0)
        .containsEntry("rollcall_database_up", 1.0);
    assertThat(metrics.get("rollcall_commit_seconds_count"))
        .isGreaterThanOrEqualTo(commitsBefore + 3);
    assertThat(metrics.keySet()).allMatch(name -> name.startsWith("rollcall_"));
  }

  @Test
  void needsTheAccessTokenWhereThereIsOne(@TempDir Path folder) {
    RelayUrl url = RelayUrl.parse("https://relay.example");
    BrokerSecrets secrets = BrokerSecrets.in(folder);
    broker.settings.url(url).secrets(secrets);

    broker.connect().get("/metrics").expect(ErrorCode.BAD_ACCESS_TOKEN);
    Response reply =
        broker
            .connect()
            .bearer(secrets.invite(url).token())
            .header("Accept", "application/openmetrics-text;version=1.0.0")
            .get("/metrics")
            .expect(200);

    assertThat(reply.headers().get("content-type")).startsWith("application/openmetrics-text");
    assertThat(reply.body()).endsWith("# EOF\n");
  }

  private Map<String, Double> scrape() {
    return broker
        .connect()
        .get("/metrics")
        .expect(200)
        .body()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.split(" "))
        .collect(Collectors.toMap(parts -> parts[0], parts -> Double.valueOf(parts[1])));
  }
}
