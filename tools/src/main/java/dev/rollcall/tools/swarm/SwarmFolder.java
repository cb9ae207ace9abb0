package dev.rollcall.tools.swarm;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.system.ProcessId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a home keeps of one swarm: its command, its seats' processes, logs and worktrees. */
final class SwarmFolder {
  private static final int VERSION = 1;

  /** A pass may wait 12 seconds for a seat to die. */
  private static final Duration PASS_PATIENCE = Duration.ofSeconds(15);

  @FunctionalInterface
  interface Work<T> {
    T run() throws IOException, InterruptedException;
  }

  private final String project;
  private final PrivateFolder swarms;
  private final PrivateFolder folder;
  private final JsonFile launch;
  private final JsonFile state;

  SwarmFolder(Home home, String project) {
    this.project = project;
    this.swarms = root(home);
    this.folder = swarms.child(project);
    this.launch = JsonFile.versioned(folder, "command.json", VERSION);
    this.state = JsonFile.versioned(folder, "state.json", VERSION);
  }

  /** The swarms that were set up in a home, by name. */
  static List<SwarmFolder> in(Home home) throws IOException {
    Path root = root(home).path();
    if (!Files.isDirectory(root)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(root)) {
      return entries
          .sorted()
          .map(entry -> new SwarmFolder(home, entry.getFileName().toString()))
          .filter(SwarmFolder::isSetUp)
          .toList();
    }
  }

  String project() {
    return project;
  }

  boolean isSetUp() {
    return Files.exists(folder.path().resolve("state.json"));
  }

  /** The id of this home as a controller. */
  String controller() {
    return swarms.readOrCreate("controller.id", () -> Hex.random(16)).strip();
  }

  void setUp(SeatSetup setup) {
    controller();
    ObjectNode json = (ObjectNode) Json.parse(Json.bytes(setup));
    folder.replace("command.json", Json.pretty(json.put("version", VERSION)));
    state.edit(seats -> seats.withArrayProperty("seats"));
  }

  void delete() throws IOException {
    Folders.delete(folder.path());
  }

  SeatSetup setup() {
    return launch.parse(json -> Json.parse(Json.bytes(json), SeatSetup.class));
  }

  List<SeatProcess> seats() {
    return list("seats", SeatProcess.class);
  }

  void setSeats(List<SeatProcess> seats) {
    if (!seats.equals(seats())) {
      state.edit(json -> json.set("seats", Json.parse(Json.bytes(seats))));
    }
  }

  /** An empty file, to which the seat's exit status is written. */
  Path newExitFile(String session) {
    return folder.child("exits").touch(session);
  }

  /** Empty while the seat runs, and if it was killed together with the shell that waits for it. */
  Optional<Integer> exitStatus(String session) {
    try {
      return Optional.of(Integer.valueOf(Files.readString(exitFile(session)).strip()));
    } catch (IOException | NumberFormatException none) {
      return Optional.empty();
    }
  }

  void dropExitFile(String session) throws IOException {
    Files.deleteIfExists(exitFile(session));
  }

  List<Worktrees.Entry> worktrees() {
    return list("worktrees", Worktrees.Entry.class);
  }

  void setWorktrees(List<Worktrees.Entry> worktrees) {
    if (!worktrees.equals(worktrees())) {
      state.edit(json -> json.set("worktrees", Json.parse(Json.bytes(worktrees))));
    }
  }

  /** Whether the broker was unreachable since the last pass that got through. */
  boolean wasCutOff() {
    return state.parse(json -> json.path("cut_off").asBoolean());
  }

  void setCutOff(boolean cutOff) {
    if (cutOff != wasCutOff()) {
      state.edit(json -> json.put("cut_off", cutOff));
    }
  }

  SeatLogs logs() {
    return new SeatLogs(folder.child("logs"));
  }

  /** Runs while no other pass, in any process of this home, works on this swarm. */
  <T> T locked(Work<T> work) throws IOException, InterruptedException {
    LockFile lock = LockFile.take(folder.touch("pass.lock"), PASS_PATIENCE);
    try (lock) {
      return work.run();
    }
  }

  private <T> List<T> list(String field, Class<T> type) {
    return state.parse(
        json ->
            json.path(field)
                .valueStream()
                .map(each -> Json.parse(Json.bytes(each), type))
                .toList());
  }

  private Path exitFile(String session) {
    return folder.path().resolve("exits").resolve(session);
  }

  private static PrivateFolder root(Home home) {
    return new PrivateFolder(home.folder()).child("swarms");
  }

  /**
   * A home's record of a seat that it launched.
   *
   * @param stopFailedAt the first attempt to stop it that failed, or 0
   */
  record SeatProcess(
      String name, String session, long launchedAt, ProcessId process, long stopFailedAt) {
    SeatProcess failedToStop(long now) {
      return stopFailedAt == 0 ? new SeatProcess(name, session, launchedAt, process, now) : this;
    }
  }
}
