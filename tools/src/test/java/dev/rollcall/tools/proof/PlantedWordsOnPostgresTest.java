package dev.rollcall.tools.proof;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The same stories, in which the backup stands for the database's rows. */
@Tag("slow")
class PlantedWordsOnPostgresTest extends PlantedWordsTest {
  @RegisterExtension final TestPostgres postgres = new TestPostgres();

  @Override
  String database() {
    return postgres.url();
  }

  @Override
  User user(String name) {
    return super.user(name).with("PGPASSWORD", TestPostgres.PASSWORD);
  }
}
