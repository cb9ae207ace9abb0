package dev.rollcall.tools.swarm;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.system.DetachedProcess;
import dev.rollcall.tools.system.ProcessId;
import dev.rollcall.tools.system.ProcessTable;
import dev.rollcall.tools.system.ProcessTree;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The seats of one swarm that run on this machine. */
final class LocalSeats {
  private static final Duration GRACE = Duration.ofSeconds(10);

  private final SwarmFolder folder;
  private final Context context;

  LocalSeats(SwarmFolder folder, Context context) {
    this.folder = folder;
    this.context = context;
  }

  List<Seat> running() {
    String controller = folder.controller();
    ProcessTable table = ProcessTable.read();
    return folder.seats().stream()
        .filter(seat -> isRunning(seat, table))
        .map(
            seat ->
                new Seat(
                    seat.name(),
                    seat.session(),
                    controller,
                    seat.launchedAt(),
                    false,
                    seat.stopFailedAt()))
        .toList();
  }

  /** The sessions of the seats that were started here, other than these. */
  Set<String> endedBesides(List<Seat> running) {
    Set<String> sessions =
        folder.seats().stream()
            .map(SeatProcess::session)
            .collect(Collectors.toCollection(HashSet::new));
    running.forEach(seat -> sessions.remove(seat.session()));
    return sessions;
  }

  /** One that cannot be started is recorded too, so that the next pass counts its death. */
  void launch(Seat seat, Map<String, String> environment) throws IOException {
    SeatCommand command = folder.command();
    try {
      Path log = folder.logs().startNew(seat.name());
      new DetachedProcess(command.command(), Path.of(command.folder()), adjusted(environment), log)
          .start(process -> record(seat, process));
    } catch (IOException | RollcallException e) {
      record(seat, ProcessId.NONE);
      throw e;
    }
  }

  /** Call it before their handles end, since a seat may then exit and leave its children behind. */
  Map<SeatProcess, ProcessTree> trees(Predicate<SeatProcess> which) {
    List<SeatProcess> seats = folder.seats().stream().filter(which).toList();
    Map<SeatProcess, ProcessTree> trees = new LinkedHashMap<>();
    if (!seats.isEmpty()) {
      ProcessTable table = ProcessTable.read();
      seats.forEach(seat -> trees.put(seat, new ProcessTree(seat.process(), table)));
    }
    return trees;
  }

  /** Stops and forgets these, and returns the names of any that resisted. */
  List<String> stop(Map<SeatProcess, ProcessTree> trees, long now) throws InterruptedException {
    ProcessTree.stop(trees.values(), GRACE);
    List<SeatProcess> resisted =
        trees.entrySet().stream()
            .filter(tree -> tree.getValue().isAlive())
            .map(tree -> tree.getKey().failedToStop(now))
            .toList();
    Stream<SeatProcess> others = folder.seats().stream().filter(seat -> !trees.containsKey(seat));
    folder.setSeats(Stream.concat(others, resisted.stream()).toList());
    return resisted.stream().map(SeatProcess::name).toList();
  }

  private void record(Seat seat, ProcessId process) {
    List<SeatProcess> seats = new ArrayList<>(folder.seats());
    seats.add(new SeatProcess(seat.name(), seat.session(), seat.launchedAt(), process, 0));
    folder.setSeats(seats);
  }

  private static boolean isRunning(SeatProcess seat, ProcessTable table) {
    return table.runs(seat.process())
        || (seat.stopFailedAt() != 0 && new ProcessTree(seat.process(), table).isAlive());
  }

  private Map<String, String> adjusted(Map<String, String> given) {
    Map<String, String> environment = new HashMap<>(given);
    ControllerSettings.ALL.forEach(environment::remove);

    // A scheduler's PATH is bare, and a seat can do nothing without `rollcall`.
    String launchers = String.valueOf(context.launcher().getParent());
    environment.computeIfPresent("PATH", (name, path) -> path + File.pathSeparator + launchers);
    return environment;
  }
}
