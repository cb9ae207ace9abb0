package dev.rollcall.tools.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** As on macOS: by {@code ps}, and with no {@code setsid} on the path. */
@EnabledOnOs(OS.LINUX)
class PsTest extends ProcessTreeContract {
  @Override
  ProcessTable table() {
    return new ProcessTable(Ps::rows);
  }

  @Override
  String path() throws IOException {
    Path bin = Files.createDirectory(folder.resolve("bin"));
    for (String name : List.of("cat", "env", "perl", "printf", "sh", "sleep", "touch")) {
      Path program = Programs.find(name, System.getenv(), folder).orElseThrow();
      Files.createSymbolicLink(bin.resolve(name), program);
    }
    return bin.toString();
  }
}
