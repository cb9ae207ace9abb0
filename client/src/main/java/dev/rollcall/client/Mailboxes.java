package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import java.util.List;

/** Further mailboxes of the home's key, which a session reads beside its own. */
public interface Mailboxes {
  /** Also reads the mail of this session id. It is not announced. */
  void attach(String sessionId);

  void detach(String sessionId);

  /** The ids of this home's sessions that were present once and are no longer. */
  List<String> ended();

  /** Attaches the {@linkplain #ended ended} sessions, and returns their ids. */
  default List<String> attachEnded() {
    List<String> ended = ended();
    ended.forEach(this::attach);
    return ended;
  }

  /** {@code PROJECT/AGENT} for the mailbox of one of this home's agents, else its session id. */
  String nameOf(Address mailbox);

  /** Drops what is stored, unread, from a former peer, who is told. Returns how many messages. */
  int rejectUnreadFrom(Peer removed);
}
