package dev.rollcall.broker;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The swarm's own tests, over again. */
@Tag("slow")
class SwarmOnPostgresTest extends SwarmApiTest {
  @RegisterExtension final TestPostgres server = new TestPostgres();

  @Override
  DatabaseLocation database(Path folder) {
    server.startAfresh();
    return server.location();
  }
}
