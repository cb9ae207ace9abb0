package dev.rollcall.client;

import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Further mailboxes of the home's key, which a session reads beside its own. */
public final class Mailboxes {
  private final Parts parts;
  private final Runnable changed;

  Mailboxes(Parts parts, Runnable changed) {
    this.parts = parts;
    this.changed = changed;
  }

  /** Also reads the mail of this session id. It is not announced. */
  public void attach(String sessionId) {
    attach(sessionId, sender -> Optional.empty());
  }

  /**
   * Also reads the mail of this session id, and there trusts more senders than the peers.
   *
   * @param trust the name of a sender whose mail is taken, or empty; if it throws, the mail waits
   *     at the relay
   */
  public void attach(String sessionId, Function<Address, Optional<String>> trust) {
    parts.self.attach(sessionId, trust);
    changed.run();
  }

  public void detach(String sessionId) {
    parts.self.detach(sessionId);
    changed.run();
  }

  /** The ids of this home's sessions that were present once and are no longer. */
  public List<String> ended() {
    return parts.store.read(parts.announcers::endedSessions);
  }

  /** Attaches the {@linkplain #ended ended} sessions, and returns their ids. */
  public List<String> attachEnded() {
    List<String> ended = ended();
    ended.forEach(this::attach);
    return ended;
  }

  /**
   * Stores a notice in a mailbox, once for each id.
   *
   * @param id 32 hex digits
   * @param about the id of what it concerns
   */
  public void postNotice(String sessionId, String id, String text, @Nullable String about) {
    Address mailbox = new Address(parts.self.pubkey(), sessionId);
    parts.store.commitDurably(
        sql ->
            Inbox.addNotice(sql, mailbox, Envelope.requireId(id), text, about, parts.self.now()));
    parts.signals.mailStored().fire();
  }
}
