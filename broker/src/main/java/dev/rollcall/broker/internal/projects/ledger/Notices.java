package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.Woken;
import dev.rollcall.protocol.projects.WorkRequest;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The facts that agents are told. A notice for one agent is stored until it is acknowledged. Offers
 * and broadcasts are read from their own tables instead, so each costs the same however many get
 * it.
 */
public record Notices(Tx tx) {
  private static final int PAGE = 64;
  private static final int PAGE_CHARS = 1 << 19;
  private static final int OFFERS_AT_ONCE = 32;
  private static final int LOOSE_NOTICES_KEPT = 64;
  private static final int SETBACKS_KEPT = 64;

  private record Stored(
      long seq,
      String id,
      String type,
      Wake reason,
      @Nullable String actor,
      @Nullable String request,
      @Nullable String detail) {}

  /**
   * Wakes an agent for an event that concerns no request. Most are only for the session that is
   * there now.
   *
   * @param seq the event, which no other notice to this agent may share
   */
  public void tell(StoredAgent agent, long seq, String type, String detail) throws SQLException {
    store(
        agent.project(),
        agent.mailbox(),
        new Stored(seq, Envelope.newId(), type, Wake.MAIL, null, null, detail));
    tx.sql.send(
        """
        DELETE FROM notice WHERE agent = ? AND request IS NULL AND seq <=
          (SELECT seq FROM notice WHERE agent = ? AND request IS NULL ORDER BY seq DESC LIMIT 1 OFFSET ?)""",
        agent.mailbox(),
        agent.mailbox(),
        LOOSE_NOTICES_KEPT);
  }

  /**
   * The first thing after an event that the agent has not been told.
   *
   * @param evenIfQuiet whether a broadcast counts that is not urgent
   */
  public Woken first(StoredAgent agent, long after, boolean evenIfQuiet) throws SQLException {
    List<Woken> firsts = new ArrayList<>();
    stored(agent, after, 1).forEach(notice -> firsts.add(new Woken(notice.reason(), notice.seq())));
    tx.requests()
        .offersFor(agent, Math.max(after, agent.toldSeq()), 1)
        .forEach(opening -> firsts.add(new Woken(Wake.REQUEST, opening.seq())));
    tx.broadcastReaders()
        .unread(agent, Math.max(after, agent.toldSeq()), !evenIfQuiet, 1)
        .forEach(unread -> firsts.add(new Woken(unread.reason(), unread.seq())));
    return firsts.stream().min(Comparator.comparingLong(Woken::seq)).orElse(Woken.NOT);
  }

  /**
   * Forgets what is acknowledged, and returns what follows.
   *
   * @param offered requests of which the agent still has unread offers
   * @param awaited requests that it posted, and of whose end it has not heard
   * @param read broadcasts that it has read
   */
  public News take(
      StoredAgent agent, long ack, List<String> offered, List<String> awaited, List<String> read)
      throws SQLException {
    long latest = tx.projects().withId(agent.project()).seq();
    long told = Math.max(agent.toldSeq(), Math.min(ack, latest));
    if (ack > 0) {
      tx.sql.send("DELETE FROM notice WHERE agent = ? AND seq <= ?", agent.mailbox(), ack);
      tx.agents().set(agent, "told_seq = ?", told);
    }
    tx.broadcastReaders().markRead(agent, read, latest);
    List<Stored> waiting = new ArrayList<>(stored(agent, 0, PAGE + 1));
    waiting.addAll(offers(agent, told));
    for (BroadcastReaders.Unread unread :
        tx.broadcastReaders().unread(agent, told, false, PAGE + 1)) {
      waiting.add(
          new Stored(
              unread.seq(), unread.id(), News.Notice.BROADCAST, unread.reason(), null, null, null));
    }
    waiting.sort(Comparator.comparingLong(Stored::seq));
    List<News.Notice> notices = new ArrayList<>();
    long chars = 0;
    long reached = 0;
    for (Stored next : waiting) {
      // One event can be both told and offered, and a cursor cannot stand between the two.
      if ((notices.size() >= PAGE || chars >= PAGE_CHARS) && next.seq() > reached) {
        return new News(notices, List.of(), List.of(), reached, true);
      }
      News.Notice notice = whole(agent.project(), next);
      notices.add(notice);
      chars += charsIn(notice);
      reached = next.seq();
    }
    List<String> stale = new ArrayList<>();
    for (String id : offered) {
      if (!tx.requests().isOpenTo(agent, id)) {
        stale.add(id);
      }
    }
    List<String> lost = new ArrayList<>();
    for (String id : awaited) {
      if (tx.requests().withId(agent.project(), id).isEmpty()) {
        lost.add(id);
      }
    }
    return new News(notices, stale, lost, latest, false);
  }

  /** Tells an agent, unless its name was released, of an event that befell a request. */
  void tellOf(
      StoredRequest request,
      String mailbox,
      long seq,
      String type,
      Wake reason,
      @Nullable String actor)
      throws SQLException {
    if (tx.agents().at(mailbox).isPresent()) {
      store(
          request.project(),
          mailbox,
          new Stored(seq, Envelope.newId(), type, reason, actor, request.id(), null));
    }
  }

  /**
   * Tells an author of a release, a lapse or a predecessor's failure. Only a request's latest stay.
   */
  void tellAuthorOfSetback(
      StoredRequest request, long seq, String type, @Nullable String actor, @Nullable String detail)
      throws SQLException {
    if (tx.agents().at(request.author()).isPresent()) {
      store(
          request.project(),
          request.author(),
          new Stored(seq, Envelope.newId(), type, Wake.MAIL, actor, request.id(), detail));
      tx.sql.send(
          """
          DELETE FROM notice WHERE project = ? AND request = ? AND agent = ? AND seq <=
            (SELECT seq FROM notice WHERE project = ? AND request = ? AND agent = ? ORDER BY seq DESC LIMIT 1 OFFSET ?)""",
          request.project(),
          request.id(),
          request.author(),
          request.project(),
          request.id(),
          request.author(),
          SETBACKS_KEPT);
    }
  }

  /** For a request that is opened again before its author heard that it had ended. */
  void withdrawEndOf(StoredRequest request) throws SQLException {
    tx.sql.send(
        "DELETE FROM notice WHERE project = ? AND request = ? AND reason = 'result'",
        request.project(),
        request.id());
  }

  void offer(String project, String target, long seq, String author) {
    wake(Topics.audienceOf(project, target), new Woken(Wake.REQUEST, seq), author);
  }

  /**
   * Results wait for the name, as does the end of its reservations. A nudge was meant for one
   * session.
   */
  void dropThoseForAnEarlierSession(StoredAgent agent) throws SQLException {
    tx.sql.send(
        "DELETE FROM notice WHERE agent = ? AND request IS NULL AND type != ?",
        agent.mailbox(),
        ReservationPage.RAN_OUT);
  }

  private List<Stored> offers(StoredAgent agent, long after) throws SQLException {
    List<Stored> offers = new ArrayList<>();
    for (Requests.Opening opening : tx.requests().offersFor(agent, after, OFFERS_AT_ONCE + 1)) {
      boolean listed = offers.size() < OFFERS_AT_ONCE;
      offers.add(
          new Stored(
              opening.seq(),
              Hex.sha256(agent.handle() + opening.id() + opening.seq()).substring(0, 32),
              listed ? News.Notice.OFFER : News.Notice.MORE_OFFERS,
              Wake.REQUEST,
              null,
              listed ? opening.id() : null,
              null));
    }
    return offers;
  }

  private News.Notice whole(String project, Stored notice) throws SQLException {
    return new News.Notice(
        notice.id,
        notice.type,
        notice.reason,
        notice.actor,
        notice.request == null
            ? null
            : tx.requests().findWhole(project, notice.request).orElse(null),
        notice.detail,
        notice.type.equals(News.Notice.BROADCAST)
            ? tx.broadcasts().withId(project, notice.id)
            : null);
  }

  private static long charsIn(News.Notice notice) {
    if (notice.broadcast() != null) {
      SignedBroadcast broadcast = notice.broadcast().broadcast();
      return (long) broadcast.text().length() + broadcast.attachments().length();
    }
    WorkRequest request = notice.request();
    return request == null
        ? 0
        : request.text().length() + Objects.toString(request.result(), "").length();
  }

  private List<Stored> stored(StoredAgent agent, long after, int limit) throws SQLException {
    return tx.sql.list(
        "SELECT seq, id, type, reason, actor, request, detail FROM notice WHERE agent = ? AND seq > ? ORDER BY seq LIMIT ?",
        row ->
            new Stored(
                row.getLong("seq"),
                row.getString("id"),
                row.getString("type"),
                Tables.constant(Wake.class, row.getString("reason")),
                row.getString("actor"),
                row.getString("request"),
                Tables.textIn(row, "detail")),
        agent.mailbox(),
        after,
        limit);
  }

  private void store(String project, String mailbox, Stored notice) throws SQLException {
    tx.sql.send(
        "INSERT INTO notice (agent, seq, project, id, type, reason, actor, request, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        mailbox,
        notice.seq(),
        project,
        notice.id(),
        notice.type(),
        Tables.word(notice.reason()),
        notice.actor(),
        notice.request(),
        Tables.bytes(notice.detail()));
    wake(mailbox, new Woken(notice.reason(), notice.seq()), "");
  }

  /** Ends the polls of an audience, but for those of one mailbox. */
  void wake(String audience, Woken news, String except) {
    tx.sql.wake(Topics.NEWS, Json.string(new Topics.NewsSignal(audience, news, except)));
  }
}
