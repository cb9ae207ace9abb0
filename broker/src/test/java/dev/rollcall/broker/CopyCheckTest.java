package dev.rollcall.broker;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A database that other tools put back counts as restored, and one that stayed does not. */
class CopyCheckTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private Shop.Agent lead;
  private String id;
  private long lastSeen;

  @ParameterizedTest
  @ValueSource(strings = {"relay.db", "*"})
  void filesThatAreCopiedBack(String files, @TempDir Path live, @TempDir Path saved)
      throws IOException {
    begin(DatabaseLocation.file(live.resolve("relay.db")));
    copy(live, files, saved);
    goOn();
    copy(saved, files, live);
    requireNoticed();
  }

  @Nested
  class OnPostgres {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @Test
    void aDumpThatIsRestored() {
      begin(server.location());
      Runnable restore = server.dump();
      goOn();
      restore.run();
      requireNoticed();
    }
  }

  private void begin(DatabaseLocation database) {
    broker.settings.database(database);
    lead = shop.create("").join(shop.alice, "lead");
    id = currentId();
    shop.restart();
  }

  private void goOn() {
    lead.post("cap:work");
    assertThat(currentId()).isEqualTo(id);
    assertThat(shop.events("gap")).isEmpty();
    lastSeen = shop.get("").get("seq").asLong();
    shop.restart();
  }

  private void requireNoticed() {
    List<String> posted = List.of(lead.post("cap:work"), lead.post("cap:work"));

    assertThat(currentId()).isNotEqualTo(id);
    assertThat(shop.get("/log?since=" + lastSeen).findValuesAsText("type"))
        .containsExactly("gap", "request_posted", "request_posted");
    assertThat(shop.get("/requests").findValuesAsText("id")).isEqualTo(posted);
  }

  private String currentId() {
    return broker.connect().get("/healthz").headers().get("rollcall-database");
  }

  private static void copy(Path from, String glob, Path to) throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(from, glob)) {
      for (Path file : files) {
        Files.copy(file, to.resolve(file.getFileName()), REPLACE_EXISTING, COPY_ATTRIBUTES);
      }
    }
  }
}
