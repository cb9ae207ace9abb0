package dev.rollcall.client;

import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.presence.Profile;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Settings for a session. None is required. */
public final class RollcallBuilder {
  private final Map<RelayUrl, Function<Home, Invite>> relays = new LinkedHashMap<>();
  private @Nullable Home home;
  private @Nullable String session;
  private Profile profile = new Profile(Path.of("").toAbsolutePath(), "", null, false);
  private InstantSource clock = InstantSource.system();
  private boolean inMemory;
  private @Nullable MessageHandler handler;
  private @Nullable Runnable onArrival;
  private @Nullable RelayListener listener;
  private UnaryOperator<Relay> transport = relay -> relay;

  RollcallBuilder() {}

  /** By default {@link Home#standard}. */
  public RollcallBuilder home(Home home) {
    this.home = home;
    return this;
  }

  /**
   * By default {@code ROLLCALL_SESSION}; else a new UUID for {@link #start}, and {@code cli} for
   * {@link #open}.
   */
  public RollcallBuilder session(String id) {
    this.session = id;
    return this;
  }

  /** Uses this relay in place of the home's. Call it again for several. */
  public RollcallBuilder relay(String url) {
    RelayUrl parsed = RelayUrl.parse(url);
    relays.putIfAbsent(parsed, owner -> owner.accessTo(parsed));
    return this;
  }

  public RollcallBuilder relay(Invite invite) {
    relays.putIfAbsent(invite.url(), owner -> invite);
    return this;
  }

  /** What the session is working on. Like the folder, everyone on the relay can read it. */
  public RollcallBuilder summary(String summary) {
    profile = profile.withSummary(summary);
    return this;
  }

  /** Where the session works; by default the current folder. */
  public RollcallBuilder folder(Path folder) {
    profile =
        new Profile(folder.toAbsolutePath(), profile.summary(), profile.host(), profile.wakeable());
    return this;
  }

  /** The program that the agent runs in, and whether mail wakes it there. */
  public RollcallBuilder host(String host, boolean wakeable) {
    profile = new Profile(profile.folder(), profile.summary(), host, wakeable);
    return this;
  }

  public RollcallBuilder clock(InstantSource clock) {
    this.clock = clock;
    return this;
  }

  /** Keeps mail, seen ids and remembered sessions in memory, so that they end with this object. */
  public RollcallBuilder inMemory() {
    this.inMemory = true;
    return this;
  }

  /**
   * Takes each message of a started session, in order, on one thread. A message on which it throws
   * stays unread for the session's next process, and the rest go on.
   */
  public RollcallBuilder onMessage(MessageHandler handler) {
    this.handler = handler;
    return this;
  }

  /** Runs when a started session has new unread mail, without taking it. */
  public RollcallBuilder onArrival(Runnable onArrival) {
    this.onArrival = onArrival;
    return this;
  }

  /** By default trouble is logged. */
  public RollcallBuilder listener(RelayListener listener) {
    this.listener = listener;
    return this;
  }

  /** Lets a test stand between the client and each relay. */
  RollcallBuilder transport(UnaryOperator<Relay> transport) {
    this.transport = transport;
    return this;
  }

  /**
   * Becomes present: announces itself and takes mail until it is closed. It waits briefly to be
   * listed, and starts even if no relay answers.
   */
  public Rollcall start() {
    return start(session -> {});
  }

  /**
   * As {@link #start()}, after a step that must come before any mail does, such as attaching a
   * mailbox.
   */
  public Rollcall start(Consumer<Rollcall> first) {
    return build(UUID.randomUUID().toString()).start(first, handler, onArrival);
  }

  /** Visits, as a command does: it is never listed, and talks to relays only when called. */
  public Rollcall open() {
    return build(Rollcall.SHARED_SESSION);
  }

  private Rollcall build(String defaultSession) {
    Home owner = home != null ? home : Home.standard();
    String id =
        session != null ? session : owner.variable("ROLLCALL_SESSION").orElse(defaultSession);
    Self self = new Self(owner.key(), id, clock);
    return new Rollcall(owner, new Parts(owner, self, connect(owner), inMemory), profile, listener);
  }

  private List<Relay> connect(Home owner) {
    Map<RelayUrl, Function<Home, Invite>> ways = new LinkedHashMap<>(relays);
    if (ways.isEmpty()) {
      for (Invite invite : owner.relays()) {
        ways.put(invite.url(), stored -> stored.accessTo(invite.url()));
      }
    }
    List<Relay> connections = new ArrayList<>();
    for (Function<Home, Invite> way : ways.values()) {
      connections.add(
          transport.apply(
              new HttpRelay(() -> way.apply(owner), owner.key(), clock, owner.environment())));
    }
    return connections;
  }
}
