package dev.rollcall.tools.conversation;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.person.Person;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One conversation of a host, as one session. Its timed work runs on a thread of its own. */
public final class Conversation implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Conversation.class);
  private static final long UPKEEP_MS = 1000;
  private static final String QUIET_NOTICE =
      HostEvent.NOTICE_MARK
          + " A broadcast or a notice from your project waits. Read it with receive_messages when it suits your work.";

  /** How long one of a shared server's conversations stays listed, idle and with nobody at it. */
  static final long AFTER_LEAVING_MS = 3000;

  static final long NEVER_ATTENDED_MS = 10 * 60_000;

  /** Where nothing reports an interrupted turn, one that has been silent this long is over. */
  private static final long SILENT_TURN_MS = 30 * 60_000;

  /**
   * What a conversation is to be.
   *
   * @param id the host's id for it
   * @param fixedSession the session id that the user chose, if any
   * @param listed false for one that only uses the tools, because no hook has vouched for it
   */
  record Plan(String id, @Nullable String fixedSession, boolean listed, int wakeBudget) {}

  private final Plan plan;
  private final RunningHost host;
  private final InstantSource clock;
  private final boolean seat;
  private final ScheduledExecutorService timer =
      new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
  private final Semaphore arrivals = new Semaphore(0);
  private final Rollcall client;
  private final UnreadMail inbox;
  private final WakeSender wakes;
  private final AttentionRaiser attention;
  private final ProjectPresence presence;
  private final @Nullable InheritedMail inheritedMail;
  private final @Nullable Introduction introduction;
  private volatile boolean mailCame = true;
  private volatile boolean begun;
  private volatile boolean exchangedMail;
  private volatile boolean wasAttended;
  private volatile long lastEventMs;
  private volatile long lastAttendedMs;
  private boolean wakeable;

  Conversation(Plan plan, RunningHost host, Context context) {
    this.plan = plan;
    this.host = host;
    clock = context.clock();
    seat = context.variable("ROLLCALL_AGENT") != null;
    lastEventMs = clock.millis();
    wakeable = plan.wakeBudget() > 0 && host.waker(plan.id()) != null;
    RollcallBuilder builder =
        context
            .client()
            .session(plan.fixedSession() == null ? plan.id() : plan.fixedSession())
            .folder(context.cwd())
            .host(host.name(), wakeable)
            .onArrival(this::onArrival);
    client = plan.listed() ? builder.start() : builder.open();
    inbox = new UnreadMail(client);
    attention = new AttentionRaiser(Person.of(client), seat);
    presence = new ProjectPresence(client, host, context.cwd(), clock);
    wakes =
        new WakeSender(
            plan.id(), host, plan.wakeBudget(), clock, this::waiting, presence::takeWake);
    boolean inherits = plan.listed() && plan.fixedSession() == null && !host.isScripted();
    inheritedMail = inherits ? new InheritedMail(client, context.cwd(), clock) : null;
    introduction =
        plan.listed() && !host.isScripted()
            ? new Introduction(client, presence, context.cwd(), clock)
            : null;
  }

  /** Starts the timed work. */
  void begin() {
    if (inheritedMail != null) {
      inheritedMail.begin();
    }
    if (plan.listed()) {
      begun = true;
      Person.of(client).watch();
      timer.scheduleWithFixedDelay(this::upkeep, 0, UPKEEP_MS, TimeUnit.MILLISECONDS);
    }
  }

  public Rollcall client() {
    return client;
  }

  public ProjectPresence presence() {
    return presence;
  }

  public boolean isListed() {
    return plan.listed();
  }

  /** The inbox, for an agent that is about to read it. */
  public UnreadMail openInbox() {
    if (!plan.listed()) {
      client.fetch();
    }
    releaseResumed();
    wakes.looking();
    return inbox;
  }

  /** Blocks until mail waits that is worth a wake, the time is up, or nobody wants it any more. */
  public void awaitMail(Duration time, BooleanSupplier wanted) {
    long deadline = System.nanoTime() + time.toNanos();
    while (deadline - System.nanoTime() > 0 && wanted.getAsBoolean() && !timer.isShutdown()) {
      arrivals.drainPermits();
      if (!plan.listed()) {
        client.fetch();
      }
      if (inbox.anythingWaits()) {
        return;
      }
      try {
        arrivals.tryAcquire(
            Math.min(deadline - System.nanoTime(), TimeUnit.MILLISECONDS.toNanos(UPKEEP_MS)),
            TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return;
      }
    }
  }

  /** Whether this mailbox was an earlier conversation's. */
  public boolean inherited(String sessionId) {
    return inheritedMail != null && inheritedMail.inherited(sessionId);
  }

  /** Someone may now answer to this address, even after it has ended. */
  public void sentMail() {
    exchangedMail = true;
  }

  /** The ids of unread urgent mail, each once for the agent and once for its sub-agents. */
  public List<String> takeUrgentNews(boolean forSubagent) {
    return mustLeaveMail() ? List.of() : inbox.takeUrgentNews(forSubagent);
  }

  /** Takes in a hook's event, and answers it. */
  HookAnswer report(HostEvent event) {
    lastEventMs = clock.millis();
    host.saw(event);
    if (event.kind() == Kind.TURN_FINISHED && !event.fromSubagent()) {
      client.remindOfQuestions();
    }
    // The last hook of a turn must not miss mail whose signal is still on its way.
    if (event.kind().endsTurn()) {
      mailCame = true;
    }
    noticeMail();
    HookAnswer answer = withQuietNews(wakes.answer(event), event);
    presence.follow(event, wakes.turnRuns());
    if (event.kind().endsTurn()) {
      timer.execute(this::upkeep);
    }
    return introduction == null ? answer : introduction.addTo(answer, event);
  }

  Runnable attend(Waker linkWaker) {
    wasAttended = true;
    lastAttendedMs = clock.millis();
    Runnable leave = wakes.attend(linkWaker);
    // A waiting hook shows that hooks work, where the first one came before the server was up.
    presence.follow(new HostEvent(Kind.OPENED, plan.id()), wakes.turnRuns());
    timer.execute(this::upkeep);
    return leave;
  }

  /** Whether the host keeps it although the person has gone. */
  boolean isAbandoned() {
    if (wakes.isAttended() || wakes.turnRuns()) {
      lastAttendedMs = clock.millis();
      return false;
    }
    long idleMs = clock.millis() - Math.max(lastAttendedMs, lastEventMs);
    return idleMs >= (wasAttended ? AFTER_LEAVING_MS : NEVER_ATTENDED_MS);
  }

  @Override
  public void close() {
    // A subagent's server, or a host that the agent started, may share this session.
    end((plan.listed() || presence.joinedHere()) && !client.sharesSession());
  }

  /** Leaves its agent to the conversation that takes its place in the same window. */
  void handOver(String session) {
    if (plan.listed() && !client.sharesSession() && presence.held() != null) {
      presence.handOver(session);
    }
  }

  /** Makes way for a listed conversation of the same session, which keeps its project. */
  void closeButStayJoined() {
    end(false);
  }

  private void end(boolean leavesProject) {
    timer.shutdownNow();
    wakes.dismissLinkWakers();
    Runnable noteEnd = introduction != null && leavesProject ? introduction.ending() : () -> {};
    presence.end(leavesProject);
    noteEnd.run();
    client.close();
    if (inheritedMail != null) {
      inheritedMail.end(exchangedMail);
    }
  }

  /** A quiet broadcast starts no turn and prolongs none, but is mentioned in one that runs. */
  private HookAnswer withQuietNews(HookAnswer answer, HostEvent event) {
    boolean mayTell =
        (event.kind() == Kind.OPERATOR_PROMPT || event.kind() == Kind.TOOL_FINISHED)
            && !event.fromSubagent()
            && !mustLeaveMail();
    return mayTell && inbox.takeQuietNews() && answer.forAgent() == null
        ? new HookAnswer(QUIET_NOTICE, answer.forPerson())
        : answer;
  }

  /** A script that the agent runs must not be sent to read the agent's mail. */
  private boolean mustLeaveMail() {
    return host.isScripted() && presence.isGuest();
  }

  private UnreadMail.Waiting waiting() {
    return mustLeaveMail() ? UnreadMail.Waiting.NOTHING : inbox.waiting(presence::unreadOffers);
  }

  private void onArrival() {
    arrivals.release();
    mailCame = true;
    if (begun) {
      timer.execute(this::upkeep);
    }
  }

  private void upkeep() {
    try {
      Kind missed = wakes.turnRuns() ? unreported() : null;
      if (missed != null) {
        lastEventMs = clock.millis();
        HostEvent event = new HostEvent(missed, plan.id());
        wakes.follow(event);
        presence.follow(event, wakes.turnRuns());
      }
      noticeMail();
      wakes.wakeIfDue();
      if (wakeable != wakes.canWake()) {
        wakeable = !wakeable;
        client.setWakeable(wakeable);
      }
      presence.upkeep(wakeable);
      if (introduction != null) {
        introduction.upkeep();
      }
      attention.follow(presence.unansweredPrompt(), wakes.isSpent());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      LOG.debug("Upkeep failed, and is tried again", e);
    }
  }

  /** An open prompt is silent for as long as the person is away. */
  private @Nullable Kind unreported() {
    boolean interrupted =
        host.hidesInterrupts()
            && clock.millis() - lastEventMs >= SILENT_TURN_MS
            && presence.unansweredPrompt() == null;
    return interrupted ? Kind.TURN_ABORTED : host.unreported(lastEventMs);
  }

  private void noticeMail() {
    if (mailCame) {
      mailCame = false;
      releaseResumed();
      if (inbox.hasGrown()) {
        exchangedMail = true;
        if (standsForAPrompt()) {
          wakes.refill();
        }
        wakes.news();
        timer.schedule(this::upkeep, WakePolicy.QUIET_MS + 1, TimeUnit.MILLISECONDS);
      }
    }
  }

  /** The person's answer does. Nobody types to a seat, so there each offer of work does too. */
  private boolean standsForAPrompt() {
    return (seat && !presence.unreadOffers().isEmpty())
        || (wakes.isSpent() && client.peek().stream().anyMatch(Person::isAnswer));
  }

  private void releaseResumed() {
    if (inheritedMail != null) {
      inheritedMail.releaseResumed();
    }
  }
}
