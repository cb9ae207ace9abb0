package dev.rollcall.client;

import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.presence.Announcer;
import dev.rollcall.client.internal.presence.Profile;
import dev.rollcall.client.internal.running.Background;
import dev.rollcall.client.internal.running.Departure;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RelayUrl;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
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

  Rollcall(Home home, Parts parts, Profile profile, @Nullable RelayListener listener) {
    this.home = home;
    this.parts = parts;
    Self self = parts.self;
    announcer = new Announcer(self, home::name, profile, parts.store, parts.announcers);
    background =
        new Background(
            self, parts.relays, announcer, parts.courier, parts.reader, parts.signals, listener);
    foundation = new Foundation(self, parts.relays, home.files(), parts.signals, background);
  }

  public static RollcallBuilder builder() {
    return new RollcallBuilder();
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
   * As {@link RollcallBuilder#onMessage}, for a handler that needs this object to reply. Until then
   * mail waits.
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
    return parts.reader.take(null, chosen);
  }

  /** The same among mail of one kind, without loading the rest. */
  public Handover take(Message.Kind kind, Predicate<Message> chosen) {
    return parts.reader.take(kind, chosen);
  }

  /** The stored, unread mail. It stays unread. */
  public List<Message> peek() {
    return parts.reader.peek(null);
  }

  /** The same of one kind, without loading the rest. */
  public List<Message> peek(Message.Kind kind) {
    return parts.reader.peek(kind);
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

  Rollcall start(
      Consumer<Rollcall> first, @Nullable MessageHandler handler, @Nullable Runnable onArrival) {
    try {
      first.accept(this);
      background.handleWith(handler);
      background.start(onArrival);
      return this;
    } catch (RuntimeException e) {
      parts.close();
      throw e;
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
}
