package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.swarm.Snapshot.Bottleneck;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmSettings;
import java.sql.SQLException;
import java.util.List;

/** What people change in a swarm. The log says who did. */
record SwarmControls(Tx tx, StoredMember caller) {
  SwarmRecord configure(SwarmSettings settings) throws SQLException {
    SwarmState before = store().find().orElse(SwarmState.first(settings, caller.member()));
    store().forgiveDeaths();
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
    store().forgiveDeaths();
    return change(store().state().holding(false, tx.now()), "resumed");
  }

  /** Returns the seats that it ended. Without the hold, a controller would launch them again. */
  List<String> stop() throws SQLException {
    hold();
    return new Passes(tx, caller).endSeats();
  }

  Bottleneck report(String bottleneck) throws SQLException {
    caller.project().requireStorable(bottleneck);
    SwarmState state = store().state();
    Bottleneck run = Bottleneck.after(state.bottleneck(), bottleneck, tx.now());
    store().put(state.reporting(run));
    return run;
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
