package dev.rollcall.tools.conversation;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Follower;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.PollMode;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.RunningHost;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A conversation's part in a project, whether a tool, a command or a controller joined it. It keeps
 * the agent's lease and claims while it works, and keeps it reachable while it can be woken.
 */
public final class ProjectPresence {
  private static final Logger LOG = LoggerFactory.getLogger(ProjectPresence.class);

  /** Leaving the roster comes next, and hosts kill a server that takes long. */
  private static final long LEAVING_MS = 1000;

  private final Rollcall client;
  private final Projects projects;
  private final Agent agent;
  private final boolean oneTurn;
  private final InstantSource clock;
  private final Follower follower;
  private final ActivityReporter reporter;
  private final GuardedEdits edits;
  private volatile boolean joinedHere;
  private volatile boolean guest;

  // Guarded by this, which is never held while the broker is called.
  private final ActivityTracker tracker;
  private boolean wakeable;
  private @Nullable Joined joined;

  ProjectPresence(Rollcall client, RunningHost host, Path folder, InstantSource clock) {
    edits = new GuardedEdits(folder);
    this.client = client;
    this.clock = clock;
    guest = client.sharesSession();
    projects = Projects.of(client);

    agent = projects.agent();
    oneTurn = host.runsOneTurn();
    tracker = new ActivityTracker(host.isScripted());
    reporter = new ActivityReporter(agent, Swarms.of(client));
    // Losing the handle is not worth a turn: the next tool call says why.
    follower = agent.follow(ended -> LOG.debug("The handle ended", ended));
    attend();
  }

  public Projects projects() {
    return projects;
  }

  public Agent agent() {
    return agent;
  }

  /** The reservations for which an edit is stopped. It never waits for the broker. */
  public List<Reservation> beforeEdit(List<Path> files) {
    return edits.before(files);
  }

  public long now() {
    return clock.millis();
  }

  /** Called once a tool has joined. */
  public synchronized void noteJoined() {
    joinedHere = true;
    noticeHandle();
  }

  /** Every tool call is a heartbeat. */
  public synchronized void seen() {
    if (noticeHandle()) {
      reporter.heartbeat();
    }
  }

  /** Follows a host's event, after which the agent's own turn does or does not run. */
  synchronized void follow(HostEvent event, boolean turnRuns) {
    Activity change = tracker.follow(event, turnRuns, clock.millis());
    attend();
    if (change == null) {
      seen();
    } else {
      report(change);
    }
  }

  synchronized void upkeep(boolean canWake) {
    wakeable = canWake;
    if (guest && !client.sharesSession()) {
      // The handle is then as good as new: it has not heard all that this host did.
      guest = false;
      joined = null;
    }
    Activity change = tracker.lapse(clock.millis());
    attend();
    if (change != null) {
      report(change);
    } else if (noticeHandle()) {
      reporter.retry();
    }
  }

  synchronized @Nullable String unansweredPrompt() {
    return tracker.unanswered(clock.millis());
  }

  List<String> unreadOffers() {
    return follower.unreadOffers();
  }

  /** Asks the broker whether unread offers wake this agent, or another. */
  boolean takeWake() {
    return follower.takeWake();
  }

  void handOver(String session) {
    follower.handOver(session);
  }

  /** Whether the session was another host's first, as when an agent runs a host as a command. */
  boolean isGuest() {
    return guest;
  }

  boolean joinedHere() {
    return joinedHere;
  }

  /** Stops the workers first, so that none renews what has ended. */
  void end(boolean leave) {
    reporter.close();
    follower.close();
    edits.close();
    if (leave) {
      leave(agent);
    }
  }

  /** Takes the agent offline if the broker answers in time. Otherwise its lease runs out. */
  public static void leave(Agent agent) {
    CompletableFuture.runAsync(() -> agent.joined().ifPresent(held -> agent.leaveForGood()))
        .orTimeout(LEAVING_MS, TimeUnit.MILLISECONDS)
        .exceptionally(
            failure -> {
              LOG.debug("The agent did not leave its project", failure);
              return null;
            })
        .join();
  }

  private void report(Activity change) {
    if (noticeHandle()) {
      tell(change);
    }
  }

  /** The end of a guest's turn is not the end of the turn that started it. */
  private void tell(Activity activity) {
    if (!guest || activity.kind() != Activity.Kind.IDLE) {
      reporter.report(activity);
    }
  }

  /** Returns whether it is in a project. A new handle is told what the agent is doing. */
  private boolean noticeHandle() {
    Joined before = joined;
    joined = held();
    edits.follow(agent, joined);
    Activity current = tracker.current();
    if (joined != null && !joined.equals(before) && current != null) {
      tell(current);
    }
    return joined != null;
  }

  @Nullable Joined held() {
    try {
      return agent.joined().orElse(null);
    } catch (RollcallException damaged) {
      LOG.debug("Hooks go on without the handle", damaged);
      return null;
    }
  }

  private void attend() {
    if (tracker.isIdle()) {
      follower.setMode(wakeable ? PollMode.WAITING : PollMode.LISTENING);
    } else {
      follower.setMode(tracker.works() || oneTurn ? PollMode.WORKING : PollMode.LISTENING);
    }
  }
}
