package dev.rollcall.tools.swarm;

import static dev.rollcall.tools.swarm.rules.ControllerView.USUAL_RAISE_AFTER_MS;

import dev.rollcall.client.internal.home.Git;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.swarm.SwarmFolder.SeatProcess;
import dev.rollcall.tools.system.DetachedProcess;
import dev.rollcall.tools.system.FreeMemory;
import dev.rollcall.tools.system.ProcessId;
import dev.rollcall.tools.system.ProcessTable;
import dev.rollcall.tools.system.ProcessTree;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The seats of one swarm that run on this machine. */
final class LocalSeats {
  private static final Duration GRACE = Duration.ofSeconds(10);

  /** A seat outlives its controller, so a shell waits for it and notes how it ended. */
  private static final String NOTING_THE_EXIT = "file=$1; shift; (exec \"$@\"); echo $? >\"$file\"";

  private final SwarmFolder folder;
  private final Context context;

  LocalSeats(SwarmFolder folder, Context context) {
    this.folder = folder;
    this.context = context;
  }

  /**
   * @param now the broker's time
   */
  List<Seat> running(long now) {
    long ahead = now - context.clock().millis();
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
                    seat.stopFailedAt(),
                    Math.min(now, folder.logs().writtenAt(seat.name()) + ahead)))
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

  /** Cheap enough to ask often, and too rough to act on. */
  boolean seemsToRun(SeatProcess seat) {
    return folder.seats().contains(seat)
        && folder.exitStatus(seat.session()).isEmpty()
        && ProcessHandle.of(seat.process().pid()).isPresent();
  }

  /** By session, of the seats that have ended and are still on record. */
  Map<String, Integer> exitStatuses() {
    Map<String, Integer> statuses = new HashMap<>();
    for (SeatProcess seat : folder.seats()) {
      folder.exitStatus(seat.session()).ifPresent(status -> statuses.put(seat.session(), status));
    }
    return statuses;
  }

  /** One that cannot be started is recorded too, so that the next pass counts its death. */
  void launch(Seat seat, Swarm swarm) throws IOException {
    SeatSetup setup = folder.setup();
    Path place = Path.of(setup.folder());
    List<String> words = new ArrayList<>(setup.command());
    Path worktree = null;
    if (setup.worktreeBase() != null) {
      // The program need not be committed.
      words.set(
          0, words.get(0).contains("/") ? place.resolve(words.get(0)).toString() : words.get(0));
      try {
        worktree = new Worktrees(folder, context).make(seat, place, setup.worktreeBase());
      } catch (IOException e) {
        Files.writeString(folder.logs().startNew(seat.name()), e.getMessage() + "\n");
        record(seat, ProcessId.NONE);
        throw e;
      }
    }
    Map<String, String> environment = adjusted(swarm.joinSeat(seat, worktree));
    if (worktree != null) {
      place = worktree;
      environment = Git.followingTheFolder(environment);
    }
    try {
      Path log = folder.logs().startNew(seat.name());
      String exit = folder.newExitFile(seat.session()).toString();
      words.addAll(0, List.of("/bin/sh", "-c", NOTING_THE_EXIT, "rollcall", exit));
      new DetachedProcess(words, place, environment, log).start(process -> record(seat, process));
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
  List<String> stop(Map<SeatProcess, ProcessTree> trees, long now)
      throws IOException, InterruptedException {
    ProcessTree.stop(trees.values(), GRACE);
    List<SeatProcess> resisted =
        trees.entrySet().stream()
            .filter(tree -> tree.getValue().isAlive())
            .map(tree -> tree.getKey().failedToStop(now))
            .toList();
    Stream<SeatProcess> others = folder.seats().stream().filter(seat -> !trees.containsKey(seat));
    folder.setSeats(Stream.concat(others, resisted.stream()).toList());
    for (Map.Entry<SeatProcess, ProcessTree> tree : trees.entrySet()) {
      if (!tree.getValue().isAlive()) {
        folder.dropExitFile(tree.getKey().session());
      }
    }
    return resisted.stream().map(SeatProcess::name).toList();
  }

  private void record(Seat seat, ProcessId process) {
    List<SeatProcess> seats = new ArrayList<>(folder.seats());
    seats.add(new SeatProcess(seat.name(), seat.session(), seat.launchedAt(), process, 0));
    folder.setSeats(seats);
  }

  private boolean isRunning(SeatProcess seat, ProcessTable table) {
    return (table.runs(seat.process()) && folder.exitStatus(seat.session()).isEmpty())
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

  /**
   * Whether this machine can launch a swarm's seats, and how many.
   *
   * @param missing the value that it lacks, in words
   */
  record Room(int spareSeats, long raiseAfterMs, @Nullable String missing) {
    static Room of(SwarmFolder folder) {
      SeatSetup setup;
      try {
        setup = folder.setup();
      } catch (RollcallException unusable) {
        return lacking("a command; run `rollcall swarm " + folder.project() + " init` again");
      }
      if (!Files.isDirectory(Path.of(setup.folder()))) {
        return lacking("the folder " + setup.folder() + ", where seats run");
      }
      OptionalLong free = FreeMemory.bytes();
      return free.isPresent()
          ? new Room(
              setup.seatsIn(free.getAsLong()),
              Objects.requireNonNullElse(setup.raiseAfterMs(), USUAL_RAISE_AFTER_MS),
              null)
          : lacking("a figure for free memory");
    }

    private static Room lacking(String value) {
      return new Room(0, USUAL_RAISE_AFTER_MS, value);
    }
  }
}
