package dev.rollcall.tools.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The operator's commands, as real processes. */
class OperationsIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  private final User operator = sandbox.user("operator");

  @Test
  void aBackupOfARunningBrokerIsRestoredAfterItWasKilled() throws IOException {
    Path classes = operator.folder().resolve("classes.log");
    Running broker =
        serve(operator.with("ROLLCALL_JAVA_OPTS", "-Xlog:class+load:file=" + classes), "relay.db");
    operator.ok("send", "self#api", "before");
    assertThat(operator.json("backup", "--db", "relay.db", "monday.db").get("messages").asInt())
        .isOne();
    operator.ok("send", "self#api", "after");
    broker.kill();
    broker.finish();

    assertThat(operator.ok("restore", "--db", "relay.db", "monday.db").err())
        .contains("relay.db.before-restore-");

    assertThat(operator.json("backup", "--db", "relay.db", "check.db").get("messages").asInt())
        .isOne();
    assertThat(Files.readString(classes))
        .contains("org.sqlite.")
        .doesNotContain("org.postgresql.", "com.zaxxer.", "io.prometheus.");
  }

  @Test
  void systemdAcceptsTheUnitAndFindsItHardened() throws IOException {
    assumeTrue(Files.isExecutable(Path.of("/usr/bin/systemd-analyze")), "systemd is not installed");
    Path installed = Path.of(System.getProperty("rollcall.package"));
    String unit = Files.readString(installed.resolve("share/rollcall-broker.service"));
    Files.writeString(
        operator.folder().resolve("broker.service"),
        unit.replace("/opt/rollcall", installed.toString()));

    Result verified =
        operator.shell("systemd-analyze verify --recursive-errors=no ./broker.service").exited(0);

    assertThat(verified.out() + verified.err()).doesNotContain("broker.service");
    operator
        .shell("systemd-analyze security --offline=true --threshold=15 ./broker.service")
        .exited(0);
  }

  @Nested
  @Tag("slow")
  class OnPostgres {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @Test
    void mailMovesOverAndTheLogHoldsNothingButTheStart() throws IOException {
      Running first = serve(operator, "relay.db");
      operator.ok("send", "self#api", "moving house");
      first.stop().exited(0);

      operator.with("PGPASSWORD", TestPostgres.PASSWORD).ok("migrate", "relay.db", server.url());
      Path passwords =
          Files.writeString(
              operator.folder().resolve("pgpass"), "*:*:*:*:" + TestPostgres.PASSWORD + "\n");
      Running second = serve(operator.with("PGPASSFILE", passwords.toString()), server.url());

      assertThat(operator.as("api").ok("inbox").out()).contains("moving house");
      assertThat(second.stop().exited(0).err().lines())
          .singleElement()
          .asString()
          .startsWith("Listening on");
    }
  }

  private Running serve(User user, String database) {
    Running broker =
        user.start("--json", "broker", "--listen", "127.0.0.1:0", "--db", database).awaitOut("}");
    sandbox.useRelay(Json.parse(broker.out()).get("url").asText());
    return broker;
  }
}
