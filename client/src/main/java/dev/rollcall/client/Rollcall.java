package dev.rollcall.client;

import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.presence.Announcer;
import dev.rollcall.client.internal.presence.Profile;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.running.Background;
import dev.rollcall.client.internal.running.Departure;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One session of one home: it finds others, sends them mail and takes theirs. Safe for many
 * threads.
 *
 * <pre>{@code
 * try (Rollcall agent =
 *     Rollcall.builder().session("api").onMessage(mail -> System.out.println(mail.text())).start()) {
 *   agent.send("bob", "Is the migration merged?");
 * }
 * }</pre>
 *
 * <p>Every failure is a {@link dev.rollcall.protocol.RollcallException}, whose message says what to
 * change.
 */
public final class Rollcall implements AutoCloseable {
  /** The session that commands share unless they name one. */
  public static final String SHARED_SESSION = Self.SHARED_SESSION;

  private final Home home;
  private final Parts parts;
  private final Announcer announcer;
  private final Background background;
  private final Foundation foundation;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Rollcall(Builder settings, String defaultSession) {
    home = settings.home != null ? settings.home : Home.standard();
    String session =
        settings.session != null
            ? settings.session
            : home.variable("ROLLCALL_SESSION").orElse(defaultSession);
    Self self = new Self(home.key(), session, settings.clock);
    List<Relay> relays = new ArrayList<>();
    for (Invite invite : settings.relaysOf(home)) {
      relays.add(
          settings.transport.apply(
              new HttpRelay(invite, home.key(), settings.clock, home.environment())));
    }
    parts = new Parts(home, self, relays, settings.inMemory);
    announcer = new Announcer(self, home::name, settings.profile, parts.store, parts.announcers);
    background =
        new Background(
            self,
            parts.relays,
            announcer,
            parts.courier,
            parts.reader,
            parts.signals,
            settings.listener);
    foundation = new Foundation(self, parts.relays, home.files(), parts.signals, background);
  }

  public static Builder builder() {
    return new Builder();
  }

  public Address address() {
    return parts.self.address();
  }

  public Home home() {
    return home;
  }

  /** Who is listed. If no relay answers this fails: it never passes for an empty roster. */
  public Discovery discover() {
    return parts.directory.discover();
  }

  /**
   * Sends text to a peer's name, {@code self} or a key, optionally followed by {@code #SESSION}.
   */
  public Sent send(String to, String text) {
    return send(Draft.of(to, text));
  }

  /** Stores the message, then hands it to the relays. It ends as read, or a notice says why not. */
  public Sent send(Draft draft) {
    if (home.peers().find(draft.to().split("#", 2)[0]).isEmpty() && pairing().awaitsAnswer()) {
      sync(); // The name may be that of someone whose acceptance waits at the relay.
    }
    return parts.sender.send(draft);
  }

  /**
   * Sends an unread message again under a new id. Its recipient gets only one of the two.
   *
   * @param session another session of the same peer, or null for the same one
   */
  public Sent resend(String id, @Nullable String session) {
    return parts.sender.resend(id, session);
  }

  /** A message that this home sent, by its id or a prefix of it. */
  public Mail status(String id) {
    return parts.ledger.sent(id);
  }

  /** What this home sent that nobody has read, oldest first, without what was sent again. */
  public List<Mail> undelivered() {
    return parts.ledger.undelivered();
  }

  /**
   * This home's latest mail in both directions, oldest first.
   *
   * @param peer only mail with this peer, or null for all
   * @param words only mail that holds each of these words, in any letter case
   */
  public List<Mail> history(@Nullable String peer, String words, int limit) {
    return parts.ledger.history(peer, words, limit);
  }

  /**
   * Hands each stored, unread message to the handler, and returns how many. Stops if the handler
   * throws.
   */
  public int receive(MessageHandler handler) throws IOException {
    return parts.reader.receive(handler);
  }

  /**
   * As {@link Builder#onMessage}, for a handler that needs this object to reply. Until then mail
   * waits.
   */
  public void onMessage(MessageHandler handler) {
    background.handleWith(handler);
  }

  /**
   * Reserves the oldest unread mail: up to {@code maxChars} of text, but always one message if any
   * waits.
   */
  public Handover take(int maxMessages, int maxChars) {
    return parts.reader.take(maxMessages, maxChars);
  }

  /** Reserves the unread mail that the test picks, wherever it stands in line. */
  public Handover take(Predicate<Message> chosen) {
    return parts.reader.take(chosen);
  }

  /** The stored, unread mail. It stays unread. */
  public List<Message> peek() {
    return parts.reader.peek();
  }

  /** How many stored messages of these kinds wait to be read. */
  public int unread(Set<Message.Kind> kinds) {
    return unreadIds(kinds).size();
  }

  /** Their ids. Mail that was sent again goes by its first id. */
  public List<String> unreadIds(Set<Message.Kind> kinds) {
    return parts.reader.unreadIds(kinds);
  }

  /** Whether another client of this home is present as this session too. */
  public boolean sharesSession() {
    return parts.store.read(sql -> parts.announcers.hasOthers(sql, address().sessionId()));
  }

  /**
   * Takes in receipts and pairing, and sends what is pending. A started session does so by itself.
   */
  public Reach sync() {
    return parts.courier.exchange(List.of());
  }

  /** Does what {@link #sync} does, and stores this session's mail from the relays. */
  public Reach fetch() {
    return parts.courier.exchange(parts.self.mailboxes());
  }

  /** Logs in to each relay and reads its roster, waiting for all of them. */
  public Reach checkRelays() {
    return parts.directory.check(parts.self.pubkey());
  }

  /** The time by the clock of each relay that tells it, to the second. */
  public Map<RelayUrl, Instant> relayClocks() {
    return parts.directory.clocks();
  }

  /** Changes what others see of this session. */
  public void setSummary(String summary) {
    announcer.change(profile -> profile.withSummary(summary));
    background.announceNow();
  }

  public void setWakeable(boolean wakeable) {
    announcer.change(profile -> profile.withWakeable(wakeable));
    background.announceNow();
  }

  public Pairing pairing() {
    return new Pairing(home, parts);
  }

  public Mailboxes mailboxes() {
    return new Mailboxes(parts, background::followMailboxes);
  }

  /** For Rollcall's own higher layers. It is not part of the API, and changes without notice. */
  public Foundation foundation() {
    return foundation;
  }

  /**
   * Sends the receipts that are owed. A started session first stops its workers and, as the last
   * process of its address, unregisters and says goodbye. It takes seconds at most, even if a relay
   * hangs. Called from a handler, it takes effect when that returns.
   */
  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      background.outsideHandler(this::end);
    }
  }

  private void end() {
    try (parts) {
      foundation.closing().fire();
      if (background.stop()) {
        new Departure(parts.self, parts.store, parts.relays, announcer, parts.courier).leave();
      } else {
        parts.courier.finishVisit();
      }
    }
  }

  /** Settings for a session. None is required. */
  public static final class Builder {
    private final List<Function<Home, Invite>> relays = new ArrayList<>();
    private @Nullable Home home;
    private @Nullable String session;
    private Profile profile = new Profile(Path.of("").toAbsolutePath(), "", null, false);
    private InstantSource clock = InstantSource.system();
    private boolean inMemory;
    private @Nullable MessageHandler handler;
    private @Nullable Runnable onArrival;
    private @Nullable RelayListener listener;
    private UnaryOperator<Relay> transport = relay -> relay;

    private Builder() {}

    /** By default {@link Home#standard}. */
    public Builder home(Home home) {
      this.home = home;
      return this;
    }

    /**
     * By default {@code ROLLCALL_SESSION}; else a new UUID for {@link #start}, and {@code cli} for
     * {@link #open}.
     */
    public Builder session(String id) {
      this.session = id;
      return this;
    }

    /** Uses this relay in place of the home's. Call it again for several. */
    public Builder relay(String url) {
      RelayUrl parsed = RelayUrl.parse(url);
      relays.add(owner -> owner.accessTo(parsed));
      return this;
    }

    public Builder relay(Invite invite) {
      relays.add(owner -> invite);
      return this;
    }

    /** What the session is working on. Like the folder, everyone on the relay can read it. */
    public Builder summary(String summary) {
      profile = profile.withSummary(summary);
      return this;
    }

    /** Where the session works; by default the current folder. */
    public Builder folder(Path folder) {
      profile =
          new Profile(
              folder.toAbsolutePath(), profile.summary(), profile.host(), profile.wakeable());
      return this;
    }

    /** The program that the agent runs in, and whether mail wakes it there. */
    public Builder host(String host, boolean wakeable) {
      profile = new Profile(profile.folder(), profile.summary(), host, wakeable);
      return this;
    }

    public Builder clock(InstantSource clock) {
      this.clock = clock;
      return this;
    }

    /**
     * Keeps mail, seen ids and remembered sessions in memory, so that they end with this object.
     */
    public Builder inMemory() {
      this.inMemory = true;
      return this;
    }

    /**
     * Takes each message of a started session, in order, on one thread. A message on which it
     * throws stays unread for the session's next process, and the rest go on.
     */
    public Builder onMessage(MessageHandler handler) {
      this.handler = handler;
      return this;
    }

    /** Runs when a started session has new unread mail, without taking it. */
    public Builder onArrival(Runnable onArrival) {
      this.onArrival = onArrival;
      return this;
    }

    /** By default trouble is logged. */
    public Builder listener(RelayListener listener) {
      this.listener = listener;
      return this;
    }

    /** Lets a test stand between the client and each relay. */
    Builder transport(UnaryOperator<Relay> transport) {
      this.transport = transport;
      return this;
    }

    /**
     * Becomes present: announces itself and takes mail until it is closed. It waits briefly to be
     * listed, and starts even if no relay answers.
     */
    public Rollcall start() {
      Rollcall started = new Rollcall(this, UUID.randomUUID().toString());
      try {
        started.background.handleWith(handler);
        started.background.start(onArrival);
      } catch (RuntimeException e) {
        started.parts.close();
        throw e;
      }
      return started;
    }

    /** Visits, as a command does: it is never listed, and talks to relays only when called. */
    public Rollcall open() {
      return new Rollcall(this, SHARED_SESSION);
    }

    private Collection<Invite> relaysOf(Home owner) {
      Map<String, Invite> distinct = new LinkedHashMap<>();
      for (Invite invite :
          relays.isEmpty()
              ? owner.relays()
              : relays.stream().map(relay -> relay.apply(owner)).toList()) {
        distinct.putIfAbsent(invite.url().toString(), invite);
      }
      return distinct.values();
    }
  }
}
