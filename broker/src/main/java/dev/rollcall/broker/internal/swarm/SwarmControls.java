package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.Snapshot.Bottleneck;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmSettings;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.protocol.swarm.SwarmStatus.Finding;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What people change in a swarm. The log says who did. */
record SwarmControls(Tx tx, StoredMember caller) {
  SwarmRecord configure(SwarmSettings settings) throws SQLException {
    SwarmState before = store().find().orElse(SwarmState.first(settings, caller.member()));
    store().resetBackOff();
    return change(before.with(settings), "set up with quota " + settings.quota());
  }

  SwarmRecord setQuota(int quota) throws SQLException {
    SwarmState state = store().state();
    return change(state.with(state.settings().withQuota(quota)), "quota " + quota);
  }

  SwarmRecord hold() throws SQLException {
    return change(store().state().holding(true, tx.now()), "held");
  }

  SwarmRecord resume() throws SQLException {
    store().resetBackOff();
    return change(store().state().holding(false, tx.now()), "resumed");
  }

  /** Returns the seats that it ended. Without the hold, a controller would launch them again. */
  List<String> stop() throws SQLException {
    hold();
    ControllerState memory = store().memory();
    String reason =
        "it was stopped, and launches are held until `swarm "
            + caller.project().name()
            + " resume`";
    return end(memory.seats(), memory.stopped(), found -> false, reason);
  }

  /** Returns the seat, unless it had ended already. */
  List<String> stop(String name) throws SQLException {
    store().put(store().state().fenced());
    ControllerState memory = store().memory();
    List<Seat> seat =
        memory.seats().stream().filter(it -> it.name().equalsIgnoreCase(name)).toList();
    if (seat.isEmpty()) {
      if (tx.agents()
          .withName(caller.project().id(), name)
          .filter(agent -> agent.managed() && !agent.isOnline())
          .isEmpty()) {
        throw ErrorCode.UNKNOWN_AGENT.because(
            "%1$s has no seat called %2$s. `rollcall swarm %1$s status` lists them."
                .formatted(caller.project().name(), name));
      }
      return List.of();
    }
    String known = seat.get(0).name();
    return end(
        seat,
        memory.withoutSeats(List.of(known)),
        found -> !known.equals(found.agent()),
        known + " was stopped");
  }

  Bottleneck report(String bottleneck) throws SQLException {
    caller.project().requireStorable(bottleneck);
    SwarmState state = store().state();
    Bottleneck run = Bottleneck.after(state.bottleneck(), bottleneck, tx.now());
    store().put(state.reporting(run));
    return run;
  }

  /** Brings the record up to date too, since no pass may follow. */
  private List<String> end(
      List<Seat> seats, ControllerState memory, Predicate<Finding> stands, String reason)
      throws SQLException {
    List<String> ended = new Passes(tx, caller).endSeats(seats);
    SwarmState state = store().state();
    SwarmStatus before = store().status().orElse(null);
    if (before != null) {
      Set<String> gone = seats.stream().map(Seat::name).collect(Collectors.toSet());
      int left = memory.seats().size();
      SwarmStatus after =
          new SwarmStatus(
              tx.now(),
              state.held(),
              before.agents().stream().filter(agent -> !gone.contains(agent.name())).toList(),
              before.findings().stream().filter(stands).toList(),
              new SwarmStatus.Capacity(left, before.capacity().target(), null, reason));
      store().putPass(state.lease().fence(), memory, after, left);
      store().put(state.fenced());
    }
    return ended;
  }

  private SwarmRecord change(SwarmState state, String what) throws SQLException {
    store().put(state);
    tx.log(caller.project().id()).ofMember("swarm_changed", caller.member().name(), what);
    return store().record();
  }

  private SwarmStore store() {
    return new SwarmStore(tx, caller.project());
  }
}
