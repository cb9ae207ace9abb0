package dev.rollcall.tools.swarm.seats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class SeatProcessTest {
  @TempDir Path folder;
  private final List<SeatProcess> launched = new ArrayList<>();

  @AfterEach
  void endWhatIsLeft() throws InterruptedException {
    Family.stop(launched.stream().map(Family::new).toList(), Duration.ZERO);
  }

  @Test
  void argumentsReachTheCommandUntouchedAndItsOutputIsLogged() throws Exception {
    launch("printf", "[%s]", "$HOME; `id` *", "", "a'b\"c\nd");
    awaitLog("[$HOME; `id` *][][a'b\"c\nd]");
  }

  @Test
  void theRecordedProcessIsTheCommandInASessionOfItsOwn() throws Exception {
    SeatProcess seat = launch("sh", "-c", "cat; echo pid $$.; exec sleep 600");
    awaitLog("pid " + seat.process().pid() + ".");
    assertThat(Procfs.stat(seat.process().pid()).orElseThrow().session())
        .isEqualTo(seat.process().pid());
    assertThat(Json.parse(Json.bytes(seat), SeatProcess.class).process().isAlive()).isTrue();
  }

  @Test
  void aCommandThatCouldNotBeRecordedNeverRuns() {
    List<ProcessId> seen = new ArrayList<>();
    Consumer<ProcessId> failing =
        process -> {
          seen.add(process);
          throw new IllegalStateException("disk full");
        };
    assertThatThrownBy(() -> Launch.start(List.of("touch", "ran"), folder, env(), log(), failing))
        .hasMessage("disk full");
    await().atMost(Running.PATIENCE).until(() -> !seen.get(0).isAlive());
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void aMissingProgramSaysSoInTheLog() throws Exception {
    launch("no-such-program");
    awaitLog("no-such-program");
  }

  @Test
  void stoppingAsksFirst() throws Exception {
    SeatProcess seat =
        launch("sh", "-c", "trap 'echo tidied; exit' TERM; echo up; sleep 600 & wait");
    awaitLog("up");
    Family.stop(List.of(new Family(seat)), Running.PATIENCE);
    assertThat(log()).content().contains("tidied");
  }

  @Test
  void stoppingKillsStubbornChildrenOrphansAndThoseInOtherSessions() throws Exception {
    SeatProcess seat =
        launch(
            "sh",
            "-c",
            "trap '' TERM; sleep 600 & echo $!; (sleep 600 & echo $!); setsid sleep 600 & echo $!; echo up; wait");
    List<ProcessId> children = childrenInLog();
    assertThat(children).hasSize(3);

    Family.stop(List.of(new Family(seat)), Duration.ofMillis(50));
    await().atMost(Running.PATIENCE).until(() -> children.stream().noneMatch(ProcessId::isAlive));
    assertThat(seat.process().isAlive()).isFalse();
  }

  @Test
  void childrenAreFoundAfterTheSeatItselfHasEnded() throws Exception {
    SeatProcess seat = launch("sh", "-c", "sleep 600 & echo $!; echo up");
    ProcessId orphan = childrenInLog().get(0);
    await().atMost(Running.PATIENCE).until(() -> !seat.process().isAlive());
    await().atMost(Running.PATIENCE).until(() -> new Family(seat).isAlive());

    Family.stop(List.of(new Family(seat)), Running.PATIENCE);
    assertThat(orphan.isAlive()).isFalse();
  }

  @Test
  void aProcessThatOnlyHasTheSameIdIsLeftAlone() throws Exception {
    SeatProcess other = launch("sh", "-c", "echo up; exec sleep 600");
    awaitLog("up");
    ProcessId earlier = new ProcessId(other.process().pid(), "an earlier start");

    Family.stop(List.of(new Family(new SeatProcess("old", "old", 0, earlier, 0))), Duration.ZERO);
    assertThat(earlier.isAlive()).isFalse();
    assertThat(other.process().isAlive()).isTrue();
  }

  @Test
  void freeMemoryIsTheLeastOfTheMachinesAndEachControlGroups() throws IOException {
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

  private SeatProcess launch(String... command) throws IOException {
    Launch.start(
        List.of(command),
        folder,
        env(),
        log(),
        process -> launched.add(new SeatProcess("seat-1", session(), 0, process, 0)));
    return launched.get(launched.size() - 1);
  }

  private List<ProcessId> childrenInLog() throws IOException {
    awaitLog("up");
    return Files.readAllLines(log()).stream()
        .filter(line -> line.matches("\\d+"))
        .map(pid -> ProcessId.of(Long.parseLong(pid)).orElseThrow())
        .toList();
  }

  private void awaitLog(String text) {
    await()
        .atMost(Running.PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(() -> assertThat(log()).content().contains(text));
  }

  private Map<String, String> env() {
    return Map.of("PATH", System.getenv("PATH"), "ROLLCALL_SESSION", session());
  }

  private String session() {
    return folder.getFileName().toString();
  }

  private Path log() {
    return folder.resolve("log");
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(folder.resolve(file).getParent());
    Files.writeString(folder.resolve(file), text);
  }
}
