package dev.rollcall.broker;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The projects' own tests, over again. */
@Tag("slow")
class ProjectsOnPostgresTest {
  @RegisterExtension final TestPostgres server = new TestPostgres();

  @Nested
  class Agents extends AgentsApiTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }

  @Nested
  class Broadcasts extends BroadcastsApiTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }

  @Nested
  class Pool extends PoolApiTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }

  @Nested
  class RepositoryAccess extends RepositoryAccessTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }

  @Nested
  class Reservations extends ReservationsApiTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }

  @Nested
  class Restore extends ProjectRestoreTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }

  @Nested
  class Upgrade extends ProjectUpgradeTest {
    @Override
    DatabaseLocation database(Path folder) {
      return server.location();
    }
  }
}
