package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The relay's own tests, over again. */
@Tag("slow")
class RelayOnPostgresTest {
  @RegisterExtension final TestPostgres server = new TestPostgres();

  @Nested
  class Mail extends MailApiTest {
    @BeforeEach
    void usePostgres() {
      broker.settings.database(server.location());
    }
  }

  @Nested
  class Attachments extends AttachmentsApiTest {
    @BeforeEach
    void usePostgres() {
      use(server.location());
    }

    @Test
    void comeAlongInAMigration() {
      DatabaseLocation file = use(DatabaseLocation.file(folder.resolve("old.db")));
      String id = upload(ALICE, 3, later());
      Backups.migrate(file.file, use(server.location()));
      assertThat(chunk(id, 0).expect(200).body()).isEqualTo(sealed(3));
    }
  }

  @Nested
  class Logs extends LogsApiTest {
    @BeforeEach
    void usePostgres() {
      broker.settings.database(server.location());
    }
  }

  @Nested
  class Roster extends RosterApiTest {
    @BeforeEach
    void usePostgres() {
      broker.settings.database(server.location());
    }
  }
}
