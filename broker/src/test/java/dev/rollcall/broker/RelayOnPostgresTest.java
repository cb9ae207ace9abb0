package dev.rollcall.broker;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The relay's own tests, over again. */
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
