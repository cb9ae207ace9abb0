package dev.rollcall.client.internal.home;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LockFileTest {
  private static final Duration BRIEFLY = Duration.ofMillis(30);

  @TempDir Path folder;

  @Test
  void aProcessThatKeepsTheLockIsNamedAndItsEndFreesIt() throws Exception {
    Path file = Files.createFile(folder.resolve("lock"));
    String java = System.getProperty("java.home") + "/bin/java";
    String classes =
        System.getProperty("jdk.module.path", "") + ":" + System.getProperty("java.class.path");
    Process holder =
        new ProcessBuilder(java, "-cp", classes, Holder.class.getName(), file.toString()).start();
    try {
      assertThat(holder.inputReader().readLine()).isEqualTo("held");
      assertThatThrownBy(() -> LockFile.take(file, BRIEFLY))
          .hasMessageStartingWith("Process " + holder.pid() + " has kept " + file);
    } finally {
      holder.destroyForcibly().waitFor();
    }
    assertThat(LockFile.holderOf(file)).isZero();
    LockFile.take(file, BRIEFLY).close();
  }

  @Test
  void oneProcessCannotTakeItTwiceUnderAnyName() throws IOException {
    Path file = Files.createFile(folder.resolve("lock"));
    Path link = Files.createSymbolicLink(folder.resolve("link"), file);
    LockFile lock = LockFile.take(file, BRIEFLY);
    try (lock) {
      assertThatThrownBy(() -> LockFile.take(link, BRIEFLY))
          .hasMessageStartingWith("Process " + ProcessHandle.current().pid());
    }
    LockFile.take(link, BRIEFLY).close();
  }

  static final class Holder {
    public static void main(String[] args) throws IOException {
      LockFile lock = LockFile.take(Path.of(args[0]), BRIEFLY);
      try (lock) {
        System.out.println("held");
        System.in.read();
      }
    }
  }
}
