package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.concurrent.Signal;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.PollMode;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A session's one link to its project: its handle, the calls that bear it, and its agent's mailbox.
 */
public final class AgentLink {
  private static final long DAY_MS = 24 * 3_600_000L;

  /** The member of a {@code HANDLE_EXPIRED} problem that names a database new to the handle. */
  static final String OTHER_DATABASE = "database";

  private record Route(SavedHandle handle, Relay relay) {}

  private record Use(SavedHandle handle, @Nullable String database, long day) {}

  /** Fires when this object has joined, left or resumed. */
  public final Signal changed = new Signal();

  final HomeFolder home;

  private final Self self;
  private final Store store;
  private final Relays relays;
  private final Contacts contacts;
  private final Optional<String> launchedAs;
  private volatile @Nullable Route route;
  private volatile @Nullable Use noted;
  private @Nullable String attached;

  public AgentLink(HomeFolder home, Self self, Store store, Relays relays, Contacts contacts) {
    this.home = home;
    this.self = self;
    this.store = store;
    this.relays = relays;
    this.contacts = contacts;
    launchedAs = home.variable("ROLLCALL_AGENT");
  }

  public Optional<SavedHandle> handle() {
    return store.read(sql -> SavedHandle.of(sql, self.address().sessionId()));
  }

  public SavedHandle requireHandle() {
    return handle()
        .orElseThrow(
            () ->
                ErrorCode.HANDLE_EXPIRED.because(
                    "The session "
                        + self.address().sessionId()
                        + " is in no project: it left, or never joined. Join with `rollcall join PROJECT --name AGENT`, and keep to the same --as."));
  }

  /** Whether the session was ever in a project and left it. */
  public boolean hasLeft() {
    return store.read(sql -> SavedHandle.hasLeft(sql, self.address().sessionId()));
  }

  /** The agent that a swarm launched this session as, if one did. */
  public Optional<Joined> seat() {
    return launchedAs.flatMap(
        name -> handle().map(SavedHandle::joined).filter(own -> own.name().equals(name)));
  }

  /** A seat that left or took another name would run on, and its controller never see it idle. */
  public void refuseASeat(Predicate<Joined> wouldChange) {
    Optional<Joined> seat = seat().filter(wouldChange);
    if (seat.isPresent()) {
      throw ErrorCode.NOT_ALLOWED.because(
          "You were launched as "
              + seat.get()
              + ", and stay so until the swarm stops you. With nothing to do, end your turn.");
    }
  }

  /** Makes this session the agent that a broker just gave it, and takes its former one offline. */
  public void become(Joined joined, Relay relay) {
    Optional<SavedHandle> before = handle();
    save(joined, relay, self.address().sessionId());
    changed.fire();
    try {
      before
          .filter(old -> !old.joined().address().equals(joined.address()))
          .ifPresent(old -> report(old, "offline"));
    } catch (RollcallException endedOrOutOfReach) {
      // Then its lease runs out by itself.
    }
  }

  /** Gives a handle to any session of the home. */
  public void save(Joined joined, Relay relay, String session) {
    joined.requireMailboxOf(self.identity());
    SavedHandle handle = new SavedHandle(joined, relay.url());
    contacts.noteJoined(handle.project(), joined.address(), joined.name());
    store.commitDurably(
        sql -> {
          handle.save(sql, Self.requireSession(session), self.now());
          return handle.noteUse(sql, relay.database().orElse(null), self.now());
        });
  }

  /**
   * Gives the handle to another session of the home, unless that has one. Its polls tell the
   * broker.
   */
  void handOver(String session) {
    store.commitDurably(
        sql -> SavedHandle.move(sql, self.address().sessionId(), Self.requireSession(session)));
    readMailboxOf(null);
    changed.fire();
  }

  public void leave() {
    SavedHandle handle = requireHandle();
    try {
      report(handle, "offline");
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.HANDLE_EXPIRED) {
        // As when its project was deleted. Nothing else would rid the session of it.
        forget(handle);
      }
      throw e;
    }
    forget(handle);
  }

  public void resume(SavedHandle handle) {
    relay(handle)
        .call(
            Relay.Call.post("/api/resume", Map.of("handle", handle.joined().handle())),
            Object.class);
    changed.fire();
  }

  public void report(SavedHandle handle, String status) {
    post(handle, "/api/presence", Map.of("status", status));
  }

  public void post(SavedHandle handle, String path, Object body) {
    call(handle, Relay.Call.post(path, body), Object.class);
  }

  public <T> T call(SavedHandle handle, Relay.Call call, Class<T> reply) {
    Relay relay = relay(handle);
    try {
      T answer = relay.call(call.bearing(handle.joined().handle()), reply);
      noteUse(handle, relay);
      return answer;
    } catch (RollcallException e) {
      throw e.code() == ErrorCode.HANDLE_EXPIRED && !Joined.hasLapsed(e)
          ? explain(e, handle, relay)
          : e;
    }
  }

  /**
   * Tells the broker what the session does, and waits for news. Unless it is only listening, an
   * agent whose lease ran out comes back.
   *
   * @param poll names a call that waits, so that it can be interrupted; null returns at once
   */
  public void poll(SavedHandle handle, PollMode mode, @Nullable String poll) {
    Relay.Call call =
        Relay.Call.post(
            "/api/wait",
            Map.of(
                "as",
                mode,
                "session",
                self.address().sessionId(),
                "wait_ms",
                poll == null ? 0 : Limits.DEFAULT_WAIT_MS));
    try {
      call(handle, poll == null ? call : call.heldAs(poll), Object.class);
    } catch (RollcallException e) {
      if (mode == PollMode.LISTENING || !Joined.hasLapsed(e)) {
        throw e;
      }
      resume(handle);
      call(handle, Relay.Call.post("/api/wait", Map.of("as", mode, "wait_ms", 0)), Object.class);
    }
  }

  public Relay relay(SavedHandle handle) {
    Route known = route;
    if (known == null || !known.handle().equals(handle) || !relays.all().contains(known.relay())) {
      known = new Route(handle, Brokers.of(relays, handle));
      route = known;
    }
    return known.relay();
  }

  /** Has the session read this agent's mailbox beside its own, or with null no agent's. */
  synchronized void readMailboxOf(@Nullable SavedHandle handle) {
    String mailbox = handle == null ? null : handle.mailbox();
    if (attached != null && !attached.equals(mailbox)) {
      self.detach(attached);
    }
    attached = mailbox;
    if (mailbox != null) {
      self.attach(mailbox);
    }
  }

  private void noteUse(SavedHandle handle, Relay relay) {
    Use use = new Use(handle, relay.database().orElse(null), self.now() / DAY_MS);
    if (!use.equals(noted)) {
      noted = use;
      Afterwards.attempt(
          () -> store.commit(sql -> handle.noteUse(sql, use.database(), self.now())));
    }
  }

  /** A broker cannot know that it runs on the wrong database, but its agents can. */
  private RollcallException explain(RollcallException unknown, SavedHandle handle, Relay relay) {
    String now = relay.database().orElse(null);
    if (now == null || store.read(handle::database).orElse(now).equals(now)) {
      return unknown;
    }
    return ErrorCode.HANDLE_EXPIRED
        .because(
            "The broker at "
                + relay.url()
                + " has another database than before, which does not know "
                + handle.joined()
                + ". If it was started in another folder or without --db, start it on the right file, and all goes on as before."
                + " If it was restored or replaced, join again with `rollcall join`.",
            unknown)
        .with(OTHER_DATABASE, now);
  }

  private void forget(SavedHandle handle) {
    store.commit(sql -> handle.delete(sql, self.address().sessionId(), self.now()));
    readMailboxOf(null);
    changed.fire();
  }
}
