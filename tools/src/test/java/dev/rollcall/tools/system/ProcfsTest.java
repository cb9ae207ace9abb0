package dev.rollcall.tools.system;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ProcfsTest extends ProcessTreeContract {
  @Override
  ProcessTable table() {
    return new ProcessTable(Procfs::rows);
  }

  @Override
  String path() {
    return System.getenv("PATH");
  }

  @Test
  void soIsOneThatAlsoDroppedItsEnvironment() throws Exception {
    assertStoppedAfterItsParentEnded("setsid env -i sleep 600 >/dev/null 2>&1");
  }
}
