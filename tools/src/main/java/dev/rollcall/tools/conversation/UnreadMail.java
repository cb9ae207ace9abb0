package dev.rollcall.tools.conversation;

import dev.rollcall.client.Handover;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/** A conversation's unread mail, and whether any of it is new. */
public final class UnreadMail {
  /** A goodbye, or a quiet broadcast or notice, is shown with other mail, but wakes nobody. */
  private static final Set<Message.Kind> WAKING =
      EnumSet.of(Message.Kind.TEXT, Message.Kind.NOTICE);

  /** What there is to wake an agent for. */
  enum Waiting {
    NOTHING,
    /** Only offers, which another agent may take. */
    OFFERS,
    MAIL
  }

  private final Rollcall client;
  // By id, since one that is withdrawn or read elsewhere would hide a new one from a count.
  private Set<String> known = new HashSet<>();

  private Set<String> knownQuiet = Set.of();
  private final Map<Boolean, Set<String>> stoppedFor = new HashMap<>();

  UnreadMail(Rollcall client) {
    this.client = client;
  }

  /** Reserves the oldest message, if there is one. */
  public synchronized Handover takeOne() {
    Handover taken = client.take(1, 1);
    taken.messages().forEach(message -> known.remove(message.id()));
    return taken;
  }

  /** How many messages are left. The agent is about to be told, so none of them is news. */
  public synchronized int remaining() {
    known = waking();
    return client.unread(EnumSet.allOf(Message.Kind.class));
  }

  synchronized boolean hasGrown() {
    Set<String> before = known;
    known = waking();
    return !before.containsAll(known);
  }

  /**
   * @param offers the ids of the notices that offer a request
   */
  Waiting waiting(Supplier<List<String>> offers) {
    if (!anythingWaits()) {
      return Waiting.NOTHING;
    }
    // An offer that comes or is withdrawn between these reads must not pass for mail.
    Set<String> unread = waking();
    offers.get().forEach(unread::remove);
    return unread.isEmpty() || Collections.disjoint(unread, waking())
        ? Waiting.OFFERS
        : Waiting.MAIL;
  }

  boolean anythingWaits() {
    return !waking().isEmpty();
  }

  /**
   * Whether a broadcast or a quiet notice waits of which the agent has not been told. It is about
   * to be.
   */
  synchronized boolean takeQuietNews() {
    Set<String> before = knownQuiet;
    knownQuiet = new HashSet<>(client.unreadIds(Set.of(Message.Kind.BROADCAST)));
    knownQuiet.addAll(client.quietNoticeIds());
    return !before.containsAll(knownQuiet);
  }

  /** The urgent mail for which no call of the agent, or else of its sub-agents, was stopped yet. */
  synchronized List<String> takeUrgentNews(boolean forSubagent) {
    List<String> waiting = client.urgentIds();
    Set<String> before =
        Objects.requireNonNullElse(stoppedFor.put(forSubagent, Set.copyOf(waiting)), Set.of());
    return waiting.stream().filter(id -> !before.contains(id)).toList();
  }

  private Set<String> waking() {
    Set<String> ids = new HashSet<>(client.unreadIds(WAKING));
    if (!ids.isEmpty()) {
      client.quietNoticeIds().forEach(ids::remove);
    }
    ids.addAll(client.urgentIds());
    return ids;
  }
}
