package dev.rollcall.tools.system;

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
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real processes, by the means that every Unix has. Each subclass is one system's way. */
abstract class ProcessTreeContract {
  @TempDir Path folder;
  private final List<ProcessId> launched = new ArrayList<>();

  abstract ProcessTable table();

  abstract String path() throws IOException;

  @AfterEach
  void endWhatIsLeft() throws InterruptedException {
    ProcessTree.stop(launched.stream().map(this::tree).toList(), Duration.ZERO);
  }

  @Test
  void argumentsReachTheCommandUntouchedAndItsOutputIsLogged() throws Exception {
    launch("printf", "[%s]", "$HOME; `id` *", "", "-e", "a'b\"c\nd");
    awaitLog("[$HOME; `id` *][][-e][a'b\"c\nd]");
  }

  @Test
  void theRecordedProcessIsTheCommandInASessionOfItsOwn() throws Exception {
    ProcessId process = launch("sh", "-c", "cat; echo pid $$.; exec sleep 600");
    awaitLog("pid " + process.pid() + ".");
    assertThat(table().rows())
        .anyMatch(row -> row.id().equals(process) && row.leader() == process.pid());
    assertThat(runs(Json.parse(Json.bytes(process), ProcessId.class))).isTrue();
  }

  @Test
  void aCommandThatCouldNotBeRecordedNeverRuns() throws IOException {
    List<ProcessId> seen = new ArrayList<>();
    Consumer<ProcessId> failing =
        process -> {
          seen.add(process);
          throw new IllegalStateException("disk full");
        };
    DetachedProcess touch = detached("touch", "ran");
    assertThatThrownBy(() -> touch.start(this::table, failing)).hasMessage("disk full");
    until(() -> !runs(seen.get(0)));
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void aMissingProgramSaysSoInTheLog() throws Exception {
    launch("no-such-program");
    awaitLog("no-such-program");
  }

  @Test
  void stoppingAsksFirst() throws Exception {
    ProcessId process =
        launch("sh", "-c", "trap 'echo tidied; exit' TERM; echo up; sleep 600 & wait");
    awaitLog("up");
    ProcessTree.stop(List.of(tree(process)), Running.PATIENCE);
    assertThat(log()).content().contains("tidied");
  }

  @Test
  void stoppingKillsStubbornChildrenOrphansAndThoseInOtherSessions() throws Exception {
    ProcessId process =
        launch(
            "sh",
            "-c",
            "trap '' TERM; sleep 600 & echo $!; (env -i sleep 600 & echo $!);"
                + " /usr/bin/setsid sleep 600 & echo $!; (/usr/bin/setsid sleep 600 & echo $!); echo up; wait");
    List<ProcessId> children = childrenInLog();
    assertThat(children).hasSize(4);

    ProcessTree.stop(List.of(tree(process)), Duration.ofMillis(50));
    until(() -> children.stream().noneMatch(this::runs));
    assertThat(runs(process)).isFalse();
  }

  @Test
  void childrenAreFoundAfterTheProcessItselfHasEnded() throws Exception {
    assertStoppedAfterItsParentEnded("sleep 600");
  }

  @Test
  void soIsOneInAnotherSession() throws Exception {
    assertStoppedAfterItsParentEnded("/usr/bin/setsid sleep 600");
  }

  @Test
  void aProcessThatOnlyHasTheSameIdIsLeftAlone() throws Exception {
    ProcessId other = launch("sh", "-c", "echo up; exec sleep 600");
    awaitLog("up");
    ProcessId earlier = new ProcessId(other.pid(), "an earlier start");

    ProcessTree.stop(List.of(tree(earlier)), Duration.ZERO);
    assertThat(runs(earlier)).isFalse();
    assertThat(runs(other)).isTrue();
  }

  void assertStoppedAfterItsParentEnded(String child) throws Exception {
    ProcessId process = launch("sh", "-c", child + " & echo $!; echo up");
    ProcessId orphan = childrenInLog().get(0);
    launched.add(orphan);
    until(() -> !runs(process) && commandOf(orphan).endsWith("sleep") && tree(process).isAlive());

    ProcessTree.stop(List.of(tree(process)), Running.PATIENCE);
    assertThat(runs(orphan)).isFalse();
  }

  private static String commandOf(ProcessId process) {
    return ProcessHandle.of(process.pid()).flatMap(it -> it.info().command()).orElse("");
  }

  private ProcessId launch(String... command) throws IOException {
    detached(command).start(this::table, launched::add);
    return launched.get(launched.size() - 1);
  }

  private DetachedProcess detached(String... command) throws IOException {
    return new DetachedProcess(List.of(command), folder, Map.of("PATH", path()), log());
  }

  private ProcessTree tree(ProcessId root) {
    return new ProcessTree(root, table());
  }

  private boolean runs(ProcessId process) {
    return table().runs(process);
  }

  private List<ProcessId> childrenInLog() throws IOException {
    awaitLog("up");
    return Files.readAllLines(log()).stream()
        .filter(line -> line.matches("\\d+"))
        .map(pid -> table().find(Long.parseLong(pid)).orElseThrow())
        .toList();
  }

  private void awaitLog(String text) {
    until(() -> Files.readString(log()).contains(text));
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(Running.PATIENCE).pollInterval(Duration.ofMillis(10)).until(condition);
  }

  private Path log() {
    return folder.resolve("log");
  }
}
