package dev.rollcall.tools.swarm;

import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.ControllerState.Streaks;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.protocol.swarm.SwarmStatus.Finding;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.swarm.SwarmFolder.SeatProcess;
import dev.rollcall.tools.swarm.rules.ControllerView;
import dev.rollcall.tools.swarm.rules.Rules;
import dev.rollcall.tools.swarm.rules.Thresholds;
import dev.rollcall.tools.system.ProcessTree;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One swarm's part in a pass: observe, decide, act.
 *
 * <p>The broker takes the decision before any process is touched. So a controller that has lost its
 * lease or its broker touches none, and the next pass can finish what a killed one began.
 */
final class Pass {
  private static final Duration SLOW = Duration.ofSeconds(5);

  /**
   * What came of it.
   *
   * @param note why it did less than a full pass
   */
  record Result(List<Step> actions, List<Finding> findings, @Nullable String note) {
    static Result idle(String note) {
      return new Result(List.of(), List.of(), note);
    }
  }

  private final Swarm swarm;
  private final SwarmFolder folder;
  private final LocalSeats seats;
  private final Worktrees worktrees;
  private final Thresholds thresholds;
  private final Duration interval;

  Pass(Swarms swarms, SwarmFolder folder, Context context, Duration interval) {

    this.swarm = swarms.named(folder.project());
    this.folder = folder;
    this.seats = new LocalSeats(folder, context);
    this.thresholds = ControllerSettings.thresholds(context);
    this.interval = interval;
    this.worktrees = new Worktrees(folder, context);
  }

  Result run() throws IOException, InterruptedException {
    return folder.locked(
        () -> {
          try {
            return observeDecideAct();
          } catch (RollcallException e) {
            if (e.code() == ErrorCode.LEASE_LOST) {
              return Result.idle(e.getMessage());
            }
            folder.setCutOff(true);
            throw e;
          }
        });
  }

  /** What {@link #run} would do. */
  Result dryRun() {
    Snapshot snapshot = swarm.observe();
    if (isStandingBy(snapshot)) {
      return standingBy(snapshot);
    }
    Decision decision = Rules.decide(snapshot, view(snapshot, false), thresholds);
    return result(decision, decision.actions(), null);
  }

  /** How the swarm stands now, as near as this home can tell. It is no pass, and ends no streak. */
  SwarmStatus status() {
    Snapshot snapshot = swarm.observe();
    ControllerState memory = snapshot.memory();
    boolean ours =
        folder.isSetUp()
            && (memory.lastPass().at() == 0
                || memory.lastPass().controller().equals(folder.controller()));
    ControllerView view =
        ours
            ? view(snapshot, LocalSeats.Room.of(folder), memory.streaks())
            : ControllerView.lastKnown(memory);
    return Rules.decide(snapshot, view, thresholds).status();
  }

  private Result observeDecideAct() throws IOException, InterruptedException {
    long began = System.nanoTime();
    Snapshot snapshot = swarm.beginPass(new PassRequest(folder.controller(), interval.toMillis()));
    boolean slow = System.nanoTime() - began > SLOW.toNanos();
    Set<String> retired = sessions(snapshot, Observation::retired);
    if (isStandingBy(snapshot)) {
      // The controller that acts can end our seats' handles, but not their processes.
      seats.stop(seats.trees(seat -> retired.contains(seat.session())), snapshot.now());
      worktrees.tidy();
      folder.setCutOff(false);
      return standingBy(snapshot);
    }

    ControllerView view = view(snapshot, slow);
    Decision decision = Rules.decide(snapshot, view, thresholds);
    Set<String> ending = new HashSet<>();
    decision.actions().stream().filter(Step::endsAgent).forEach(step -> ending.add(step.agent()));
    retired.addAll(sessions(snapshot, agent -> ending.contains(agent.name())));
    Set<String> seated =
        decision.memory().seats().stream().map(Seat::session).collect(Collectors.toSet());
    // A seat that has died is among these, for the sake of the children that it left.
    Map<SeatProcess, ProcessTree> trees =
        seats.trees(seat -> retired.contains(seat.session()) || !seated.contains(seat.session()));

    SwarmStatus after = Rules.after(decision, snapshot, view, thresholds);
    Set<String> spared = Set.copyOf(swarm.commit(decision.with(after)).spared());
    folder.setCutOff(false);
    List<Step> taken = new ArrayList<>(decision.actions());
    taken.removeIf(step -> step.endsAgent() && spared.contains(step.agent()));
    String trouble = launch(decision, taken);
    trees.keySet().removeIf(seat -> spared.contains(seat.name()));
    seats.stop(trees, snapshot.now());
    worktrees.tidy();
    return result(decision, taken, trouble != null ? trouble : keepSeatsConnected());
  }

  /** The broker's token or certificate may change while seats run. Says why, if it fails. */
  private @Nullable String keepSeatsConnected() {
    try {
      if (!folder.seats().isEmpty()) {
        swarm.prepareBot();
      }
      return null;
    } catch (RollcallException e) {
      return "The seats may be cut off. " + e.getMessage();
    }
  }

  /**
   * Takes a launch that fails out of the steps, and says why. The next pass writes its seat off.
   */
  private @Nullable String launch(Decision decision, List<Step> steps) {
    String trouble = null;
    for (Seat seat : decision.memory().seats()) {
      Predicate<Step> its =
          step -> step.action() == Kind.LAUNCH && step.agent().equals(seat.name());
      try {
        if (steps.stream().anyMatch(its)) {
          seats.launch(seat, swarm);
        }
      } catch (IOException | RollcallException e) {
        steps.removeIf(its);
        trouble = seat.name() + " was not launched. " + Failures.asProblem(e).getMessage();
      }
    }
    return trouble;
  }

  private ControllerView view(Snapshot snapshot, boolean slow) {
    LocalSeats.Room room = LocalSeats.Room.of(folder);
    Streaks streaks = snapshot.memory().streaks().after(slow, room.missing());
    return view(snapshot, room, streaks);
  }

  private ControllerView view(Snapshot snapshot, LocalSeats.Room room, Streaks streaks) {
    Map<String, Duration> lost = swarm.lostReports();
    Set<String> unheard =
        sessions(
            snapshot,
            agent -> {
              Duration ago = lost.get(agent.session());
              return ago != null && snapshot.now() - ago.toMillis() >= agent.turns().finishedAt();
            });
    List<Seat> running = seats.running(snapshot.now());
    return new ControllerView(
        folder.controller(),
        interval.toMillis(),
        running,
        seats.endedBesides(running),
        seats.exitStatuses(),
        unheard,
        room.spareSeats(),
        room.raiseAfterMs(),
        folder.wasCutOff(),
        streaks);
  }

  private boolean isStandingBy(Snapshot snapshot) {
    return snapshot.lease().excludes(folder.controller(), snapshot.now());
  }

  private static Result standingBy(Snapshot snapshot) {
    return Result.idle(
        "Standing by: another controller, run by "
            + snapshot.lease().member()
            + ", holds the lease.");
  }

  private static Result result(Decision decision, List<Step> steps, @Nullable String trouble) {
    String missing = decision.memory().streaks().missing();
    String note = missing == null ? trouble : "The pass ended early, without " + missing + ".";
    return new Result(steps, decision.status().findings(), note);
  }

  private static Set<String> sessions(Snapshot snapshot, Predicate<Observation> which) {
    return snapshot.agents().stream()
        .filter(agent -> agent.mine() && which.test(agent))
        .map(Observation::session)
        .collect(Collectors.toCollection(HashSet::new));
  }
}
