package dev.rollcall.tools.swarm;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Home;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.swarm.seats.SeatProcess;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** What a home keeps of one swarm: its command, its seats' processes and their logs. */
final class SwarmFolder {
  private static final int VERSION = 1;
  private static final long LOG_BYTES = 16 << 20;

  // A file lock belongs to the process, so its threads must take turns first.
  private static final Map<Path, ReentrantLock> TURNS = new ConcurrentHashMap<>();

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

  void setUp(SeatCommand command) {
    controller();
    ObjectNode json = (ObjectNode) Json.parse(Json.bytes(command));
    folder.replace("command.json", Json.pretty(json.put("version", VERSION)));
    state.edit(seats -> seats.withArrayProperty("seats"));
  }

  void delete() throws IOException {
    Folders.delete(folder.path());
  }

  SeatCommand command() {
    return launch.parse(json -> Json.parse(Json.bytes(json), SeatCommand.class));
  }

  List<SeatProcess> seats() {
    return state.parse(
        json ->
            json.path("seats")
                .valueStream()
                .map(seat -> Json.parse(Json.bytes(seat), SeatProcess.class))
                .toList());
  }

  void setSeats(List<SeatProcess> seats) {
    if (!seats.equals(seats())) {
      state.edit(json -> json.set("seats", Json.parse(Json.bytes(seats))));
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

  Path log(String seat) {
    return folder.path().resolve("logs").resolve(seat + ".log");
  }

  /** An empty log, with the last seat's of that name kept beside it. */
  Path newLog(String seat) throws IOException {
    Path log = log(seat);
    if (Files.exists(log)) {
      Files.move(log, earlierLog(seat), StandardCopyOption.REPLACE_EXISTING);
    }
    return folder.child("logs").touch(seat + ".log");
  }

  /** Starts each long log afresh. Its seat holds it open for appending, so it is copied and cut. */
  void trimLogs() throws IOException {
    for (SeatProcess seat : seats()) {
      Path log = log(seat.name());
      if (Files.isRegularFile(log) && Files.size(log) > LOG_BYTES) {
        Files.copy(log, earlierLog(seat.name()), StandardCopyOption.REPLACE_EXISTING);
        Files.write(log, new byte[0]);
      }
    }
  }

  private Path earlierLog(String seat) {
    return log(seat).resolveSibling(seat + ".log.1");
  }

  /** Runs while no other pass, in any process of this home, works on this swarm. */
  <T> T alone(Work<T> work) throws IOException, InterruptedException {
    ReentrantLock turn = TURNS.computeIfAbsent(folder.path(), path -> new ReentrantLock());
    turn.lockInterruptibly();
    try (FileChannel lock = FileChannel.open(folder.touch("pass.lock"), StandardOpenOption.WRITE)) {
      lock.lock();
      return work.run();
    } finally {
      turn.unlock();
    }
  }

  private static PrivateFolder root(Home home) {
    return new PrivateFolder(home.folder()).child("swarms");
  }
}
