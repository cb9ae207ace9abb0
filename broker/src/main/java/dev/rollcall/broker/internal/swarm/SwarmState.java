package dev.rollcall.broker.internal.swarm;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot.Bottleneck;
import dev.rollcall.protocol.swarm.Snapshot.Lease;
import dev.rollcall.protocol.swarm.SwarmSettings;
import org.jspecify.annotations.Nullable;

/**
 * A swarm's settings and its lease. Whatever could outdate a pass under way moves the fence.
 *
 * @param holder the key of the member whose controller has the lease, or had it last
 */
record SwarmState(
    SwarmSettings settings,
    Lease lease,
    Pubkey holder,
    boolean held,
    long resumedAt,
    @Nullable Bottleneck bottleneck) {

  static SwarmState first(SwarmSettings settings, Member admin) {
    return new SwarmState(
        settings, new Lease("", admin.name(), 0, 0), admin.pubkey(), false, 0, null);
  }

  SwarmState with(SwarmSettings changed) {
    return new SwarmState(changed, lease, holder, held, resumedAt, bottleneck).fenced();
  }

  SwarmState holding(boolean hold, long now) {
    long resumed = held && !hold ? now : resumedAt;
    return new SwarmState(settings, lease, holder, hold, resumed, bottleneck).fenced();
  }

  SwarmState reporting(@Nullable Bottleneck run) {
    return new SwarmState(settings, lease, holder, held, resumedAt, run);
  }

  /** The state after a controller's bid, which is this one if another has the lease. */
  SwarmState afterBid(PassRequest bid, Member admin, long now) {
    if (now < lease.until() && !isLeasedTo(bid.controller(), admin, now)) {
      return this;
    }
    Lease won = new Lease(bid.controller(), admin.name(), now + bid.leaseMs(), lease.fence() + 1);
    return new SwarmState(settings, won, admin.pubkey(), held, resumedAt, bottleneck);
  }

  /** Members can read a controller's id, so the lease belongs to its key as well. */
  boolean isLeasedTo(String controller, Member admin, long now) {
    return now < lease.until()
        && lease.controller().equals(controller)
        && holder.equals(admin.pubkey());
  }

  SwarmState fenced() {
    return leasedUntil(lease.until());
  }

  SwarmState leasedUntil(long until) {
    Lease next = new Lease(lease.controller(), lease.member(), until, lease.fence() + 1);
    return new SwarmState(settings, next, holder, held, resumedAt, bottleneck);
  }
}
