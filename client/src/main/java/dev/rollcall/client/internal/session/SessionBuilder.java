package dev.rollcall.client.internal.session;

import dev.rollcall.client.Attachments;
import dev.rollcall.client.Home;
import dev.rollcall.client.MessageHandler;
import dev.rollcall.client.RelayListener;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.SelfDescription;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Collects a session's settings, and connects it to its relays. */
public final class SessionBuilder implements RollcallBuilder {
  private final Map<RelayUrl, Function<HomeFolder, Invite>> relays = new LinkedHashMap<>();
  private @Nullable Home home;
  private @Nullable String session;
  private SelfDescription description =
      new SelfDescription(Path.of("").toAbsolutePath(), "", null, false);
  private InstantSource clock = InstantSource.system();
  private boolean inMemory;
  private @Nullable MessageHandler handler;
  private @Nullable Runnable onArrival;
  private @Nullable RelayListener listener;
  private Attachments.Progress progress = (name, bytes, size) -> {};
  private UnaryOperator<Relay> transport = relay -> relay;

  @Override
  public SessionBuilder home(Home home) {
    this.home = home;
    return this;
  }

  @Override
  public SessionBuilder session(String id) {
    this.session = id;
    return this;
  }

  @Override
  public SessionBuilder relay(String url) {
    RelayUrl parsed = RelayUrl.parse(url);
    relays.putIfAbsent(parsed, owner -> owner.accessTo(parsed));
    return this;
  }

  @Override
  public SessionBuilder relay(Invite invite) {
    relays.putIfAbsent(invite.url(), owner -> invite);
    return this;
  }

  @Override
  public SessionBuilder summary(String summary) {
    description = description.withSummary(summary);
    return this;
  }

  @Override
  public SessionBuilder folder(Path folder) {
    description =
        new SelfDescription(
            folder.toAbsolutePath(),
            description.summary(),
            description.host(),
            description.wakeable());
    return this;
  }

  @Override
  public SessionBuilder host(String host, boolean wakeable) {
    description = new SelfDescription(description.folder(), description.summary(), host, wakeable);
    return this;
  }

  @Override
  public SessionBuilder clock(InstantSource clock) {
    this.clock = clock;
    return this;
  }

  @Override
  public SessionBuilder inMemory() {
    this.inMemory = true;
    return this;
  }

  @Override
  public SessionBuilder onMessage(MessageHandler handler) {
    this.handler = handler;
    return this;
  }

  @Override
  public SessionBuilder onArrival(Runnable onArrival) {
    this.onArrival = onArrival;
    return this;
  }

  @Override
  public SessionBuilder onProgress(Attachments.Progress progress) {
    this.progress = progress;
    return this;
  }

  @Override
  public SessionBuilder listener(RelayListener listener) {
    this.listener = listener;
    return this;
  }

  /** Lets a test stand between the client and each relay. */
  public SessionBuilder transport(UnaryOperator<Relay> transport) {
    this.transport = transport;
    return this;
  }

  @Override
  public Rollcall start() {
    return build(UUID.randomUUID().toString()).start(handler, onArrival);
  }

  @Override
  public Rollcall open() {
    return build(Rollcall.SHARED_SESSION);
  }

  private OpenSession build(String defaultSession) {
    HomeFolder owner = (HomeFolder) (home != null ? home : Home.standard());
    String id =
        session != null ? session : owner.variable("ROLLCALL_SESSION").orElse(defaultSession);
    Self self = new Self(owner, id, clock, inMemory);
    return new OpenSession(owner, self, connect(owner), inMemory, description, listener, progress);
  }

  /** Unless the builder named relays, they are those that the home has at each asking. */
  private Supplier<List<Relay>> connect(HomeFolder owner) {
    Map<RelayUrl, Function<HomeFolder, Invite>> named = new LinkedHashMap<>(relays);
    UnaryOperator<Relay> around = transport;
    InstantSource time = clock;
    Map<RelayUrl, Relay> connected = new HashMap<>();
    return () -> {
      Map<RelayUrl, Function<HomeFolder, Invite>> ways = new LinkedHashMap<>(named);
      if (ways.isEmpty()) {
        for (Invite invite : owner.relays()) {
          ways.put(invite.url(), stored -> stored.accessTo(invite.url()));
        }
      }
      List<Relay> connections = new ArrayList<>();
      ways.forEach(
          (url, way) ->
              connections.add(
                  connected.computeIfAbsent(
                      url,
                      unused ->
                          around.apply(
                              new HttpRelay(
                                  () -> way.apply(owner),
                                  owner.key(),
                                  time,
                                  owner.environment())))));
      connected.keySet().retainAll(ways.keySet());
      return connections;
    };
  }
}
