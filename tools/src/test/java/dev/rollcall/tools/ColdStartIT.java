package dev.rollcall.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.sqlite.SQLiteJDBCLoader;

/** A command that has no start-up cache, so that SQLite unpacks its library. */
class ColdStartIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @Test
  void anOldLibraryThatCannotBeDeletedGoesUnmentioned() throws IOException {
    Path temporary = sandbox.folder("temporary");
    Files.createDirectories(
        temporary.resolve("sqlite-" + SQLiteJDBCLoader.getVersion() + "-old").resolve("stuck"));
    Path noFolder = Files.createFile(temporary.resolve("cache"));
    User user =
        sandbox
            .user("ada")
            .with("XDG_CACHE_HOME", noFolder.toString())
            .with("ROLLCALL_JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);

    assertThat(user.run("history").exited(0).err()).doesNotContain("native lib");
  }
}
