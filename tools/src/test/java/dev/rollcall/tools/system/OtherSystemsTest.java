package dev.rollcall.tools.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What systems say, in the forms that their tools print. */
class OtherSystemsTest {
  @TempDir Path folder;

  @Test
  void aMacCountsThePagesThatItWouldGiveUp() {
    String vmStat =
        """
        Mach Virtual Memory Statistics: (page size of 16384 bytes)
        Pages free:                                5000.
        Pages active:                            410000.
        Pages inactive:                          400000.
        Pages speculative:                         2000.
        Pages throttled:                              0.
        Pages wired down:                        190000.
        Pages purgeable:                           9000.
        "Translation faults":                 700000000.
        Pages purged:                           4000000.
        """;
    assertThat(FreeMemory.onMac(vmStat)).hasValue(416_000L * 16384);
    assertThat(FreeMemory.onMac("")).isEmpty();
  }

  @Test
  void aMacsProcessesAreReadWithoutTheUnreaped() throws IOException {
    List<ProcessTable.Row> rows =
        Ps.parse(
            """
                1     0     1 Ss   Fri Jan  1 08:00:04 2027     /sbin/launchd
              812     1   809 S+   Tue Jan 12 09:15:00 2027     node a b ROLLCALL_PROCESS_MARK=42 A=b
            91544   812   809 Z    Tue Jan 12 09:15:07 2027     <defunct>
            """);
    assertThat(rows)
        .extracting(row -> row.id() + " " + row.parent() + " " + row.leader() + row.marks().get())
        .containsExactly(
            new ProcessId(1, "Fri Jan  1 08:00:04 2027") + " 0 1[]",
            new ProcessId(812, "Tue Jan 12 09:15:00 2027") + " 1 809[42]");
    assertThatThrownBy(() -> Ps.parse("PID USER TIME")).hasMessageContaining("lists no process");
  }

  @Test
  void windowsFindsAProgramByItsEnding() throws IOException {
    write("npm/codex", "").toFile().setExecutable(true);
    write("npm/codex.cmd", "").toFile().setExecutable(true);
    Map<String, String> environment = Map.of("Path", "none;\"npm\"", "PATHEXT", ".EXE;.CMD");
    assertThat(Programs.find("codex", environment, folder, OperatingSystem.named("Windows 11")))
        .contains(folder.resolve("npm/codex.cmd"));
    assertThat(Programs.find("codex", environment, folder, OperatingSystem.LINUX)).isEmpty();
  }

  @Test
  void onlyWindowsIsSentToWsl() {
    OperatingSystem.named("Mac OS X").requireUnix("This");
    assertThatThrownBy(() -> OperatingSystem.WINDOWS.requireUnix("This"))
        .hasMessageStartingWith("This needs WSL");
  }

  @Test
  void linuxHasTheLeastOfTheMachinesMemoryAndEachControlGroups() throws IOException {
    assertThat(FreeMemory.onLinux(folder)).isEmpty();
    write("proc/meminfo", "MemFree: 1 kB\nMemAvailable:    8000 kB\n");
    write("proc/self/cgroup", "0::/slice/unit\n");
    write("sys/fs/cgroup/slice/unit/memory.max", "max\n");
    assertThat(FreeMemory.onLinux(folder)).hasValue(8000 * 1024);

    write("sys/fs/cgroup/slice/memory.max", "5000\n");
    write("sys/fs/cgroup/slice/memory.current", "4000\n");
    write("sys/fs/cgroup/slice/memory.stat", "active_file 7\ninactive_file 500\n");
    assertThat(FreeMemory.onLinux(folder)).hasValue(1500);
  }

  private Path write(String file, String text) throws IOException {
    Files.createDirectories(folder.resolve(file).getParent());
    return Files.writeString(folder.resolve(file), text);
  }
}
