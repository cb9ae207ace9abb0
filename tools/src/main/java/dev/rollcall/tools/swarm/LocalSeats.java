package dev.rollcall.tools.swarm;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.swarm.Memory.Seat;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.swarm.seats.Family;
import dev.rollcall.tools.swarm.seats.Launch;
import dev.rollcall.tools.swarm.seats.ProcessId;
import dev.rollcall.tools.swarm.seats.SeatProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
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
    return folder.seats().stream()
        .filter(LocalSeats::isRunning)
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
  void launch(Seat seat) throws IOException {
    SeatCommand command = folder.command();
    try {
      Launch.start(
          command.command(),
          Path.of(command.folder()),
          environmentOf(seat),
          folder.newLog(seat.name()),
          process -> record(seat, process));
    } catch (IOException | RollcallException e) {
      record(seat, ProcessId.NONE);
      throw e;
    }
  }

  /** Call it before their handles end, since a seat may then exit and leave its children behind. */
  List<Family> families(Predicate<SeatProcess> which) {
    return Family.of(folder.seats().stream().filter(which).toList());
  }

  /** Stops and forgets these, and returns the names of any that resisted. */
  List<String> stop(List<Family> families, long now) throws InterruptedException {
    Family.stop(families, GRACE);
    List<SeatProcess> stopped = families.stream().map(Family::seat).toList();
    List<SeatProcess> resisted =
        families.stream().filter(Family::isAlive).map(it -> it.seat().failedToStop(now)).toList();
    Stream<SeatProcess> others = folder.seats().stream().filter(seat -> !stopped.contains(seat));
    folder.setSeats(Stream.concat(others, resisted.stream()).toList());
    return resisted.stream().map(SeatProcess::name).toList();
  }

  private void record(Seat seat, ProcessId process) {
    List<SeatProcess> seats = new ArrayList<>(folder.seats());
    seats.add(new SeatProcess(seat.name(), seat.session(), seat.launchedAt(), process, 0));
    folder.setSeats(seats);
  }

  private static boolean isRunning(SeatProcess seat) {
    return seat.process().isAlive() || (seat.stopFailedAt() != 0 && new Family(seat).isAlive());
  }

  private Map<String, String> environmentOf(Seat seat) {
    Map<String, String> environment = new HashMap<>(context.env());
    Settings.ALL.forEach(environment::remove);
    environment.put("ROLLCALL_HOME", context.home().folder().toString());
    environment.put("ROLLCALL_PROJECT", folder.project());
    environment.put("ROLLCALL_AGENT", seat.name());
    environment.put("ROLLCALL_SESSION", seat.session());
    // A scheduler's PATH is bare, and a seat can do nothing without `rollcall`.
    String launchers = String.valueOf(context.launcher().getParent());
    environment.computeIfPresent("PATH", (name, path) -> path + File.pathSeparator + launchers);
    return environment;
  }
}
