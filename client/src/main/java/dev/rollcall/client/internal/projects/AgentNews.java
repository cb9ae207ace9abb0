package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.OfferWake;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.SignedBroadcast;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings what the broker has for an agent into its inbox, as notices. */
public record AgentNews(Self self, Store store, AgentLink link, Members members) {
  private static final Logger LOG = LoggerFactory.getLogger(AgentNews.class);
  private static final String UNREAD =
      "FROM news JOIN inbox USING (seq) WHERE session = ?1 AND +status = 'delivered' AND reader IS NULL";
  private static final String OFFERS = UNREAD + " AND news.reason = 'request'";

  /** Stores new notices before it acknowledges them, and withdraws offers that no longer hold. */
  public void collect(SavedHandle handle) {
    link.readMailboxOf(handle);
    try {
      retryUnopened(handle);
      News news = ask(handle, 0);
      while (store(handle, news)) {
        news = ask(handle, news.cursor());
      }
      withdrawOffers(handle, news.stale());
      reportReads(handle);
    } catch (RollcallException e) {
      if (Joined.hasEnded(e)) {
        link.readMailboxOf(null);
      }
      throw e;
    }
  }

  /** Remembers an agent's own request until it ends, so that it can be told if it is lost. */
  public void noteState(SavedHandle handle, WorkRequest request) {
    Afterwards.attempt(
        () ->
            store.commit(
                sql ->
                    request.state().isFinal()
                        ? AwaitedRequests.remove(sql, handle.mailbox(), request.id())
                        : AwaitedRequests.add(sql, handle.mailbox(), request, self.now())));
  }

  /** Whether the agent has read a broadcast since the broker was last told. */
  boolean hasUnreportedReads(SavedHandle handle) {
    return !newlyRead(handle).isEmpty();
  }

  void reportReads(SavedHandle handle) {
    while (hasUnreportedReads(handle)) {
      ask(handle, 0);
    }
  }

  /** Tells a running session, once, that the broker has forgotten its agent. */
  void tellOfOtherDatabase(SavedHandle handle, RollcallException why) {
    Object database = why.extras().get(AgentLink.OTHER_DATABASE);
    if (database != null) {
      String topic = self.address() + " " + handle.mailbox() + " " + database;
      store.commit(
          sql -> Inbox.addNoticeOnce(sql, self.address(), topic, why.quotedMessage(), self.now()));
      self.mailStored.fire();
    }
  }

  /**
   * Each notice of the broker's ends one wait, unless it is quiet. Other mail ends every wait until
   * it is read.
   */
  Wake takeReasonToWake(SavedHandle handle) {
    String fresh =
        "SELECT seq "
            + UNREAD
            + " AND NOT ended_wait AND news.reason != 'timeout' ORDER BY seq LIMIT 1";
    if (store.read(sql -> sql.number(fresh, handle.mailbox())) != 0) {
      Optional<String> reason =
          store.commit(
              sql ->
                  sql.text(
                      "UPDATE news SET ended_wait = 1 WHERE seq = (" + fresh + ") RETURNING reason",
                      handle.mailbox()));
      if (reason.isPresent()) {
        return Wake.valueOf(reason.get().toUpperCase(Locale.ROOT));
      }
    }
    String mail =
        "SELECT 1 FROM inbox WHERE status = 'delivered' AND session = ? AND reader IS NULL AND kind != 'goodbye' AND (kind != 'broadcast' OR urgent) AND seq NOT IN (SELECT seq FROM news)";
    return self.mailboxes().stream()
            .anyMatch(mailbox -> store.read(sql -> sql.number(mail, mailbox.sessionId())) == 1)
        ? Wake.MAIL
        : Wake.TIMEOUT;
  }

  /** The ids that unread offers have in the inbox. */
  List<String> unreadOffers(SavedHandle handle) {
    return store.read(sql -> sql.texts("SELECT id " + OFFERS, handle.mailbox()));
  }

  /** Asks whether the unread offers may wake this agent's model. */
  boolean takeWake(SavedHandle handle) {
    List<String> offered = offered(handle);
    if (offered.isEmpty()) {
      // What is left stands for more offers than were listed.
      return !unreadOffers(handle).isEmpty();
    }
    try {
      OfferWake answer =
          link.call(
              handle, Relay.Call.post("/api/wake", Map.of("offered", offered)), OfferWake.class);
      withdrawOffers(handle, answer.stale());
      return answer.wake();
    } catch (RollcallException e) {
      LOG.debug("The broker did not say who is woken: {}", e.code());
      // Nothing can be claimed during an outage. An older broker has no such route.
      return !e.mayPass() && !Joined.hasEnded(e);
    }
  }

  private List<String> offered(SavedHandle handle) {
    return store.read(
        sql ->
            sql.texts(
                "SELECT in_reply_to "
                    + OFFERS
                    + " AND in_reply_to IS NOT NULL ORDER BY seq LIMIT ?2",
                handle.mailbox(),
                ProjectLimits.OFFERS_CHECKED));
  }

  private void withdrawOffers(SavedHandle handle, List<String> stale) {
    if (!stale.isEmpty()) {
      store.commit(
          sql -> stale.stream().mapToInt(request -> withdrawOffer(sql, handle, request, "")).sum());
    }
  }

  private News ask(SavedHandle handle, long ack) {
    List<String> offered = offered(handle);
    List<String> awaited = store.read(sql -> AwaitedRequests.newest(sql, handle.mailbox()));
    List<String> read = newlyRead(handle);
    News news =
        link.call(
            handle,
            Relay.Call.post(
                "/api/notices",
                Map.of("ack", ack, "offered", offered, "awaited", awaited, "read", read)),
            News.class);
    if (!read.isEmpty()) {
      store.commit(sql -> ReceivedBroadcasts.markTold(sql, handle.mailbox(), read));
    }
    return news;
  }

  private List<String> newlyRead(SavedHandle handle) {
    return store.read(sql -> ReceivedBroadcasts.newlyRead(sql, handle.mailbox()));
  }

  /** Returns whether there was anything new. */
  private boolean store(SavedHandle handle, News news) {
    if (news.notices().isEmpty() && news.lost().isEmpty()) {
      return false;
    }

    List<Consumer<Sql>> additions = new ArrayList<>();
    if (!news.notices().isEmpty()) {
      SignedWork work = opening(handle);
      for (News.Notice notice : news.notices()) {
        Optional<Consumer<Sql>> addition = additionOf(handle, work, notice);
        if (addition.isPresent()) {
          additions.add(addition.get());
        } else if (work.texts().hasLackedAKey() && Envelope.isId(notice.id())) {
          additions.add(sql -> UnopenedNotices.add(sql, handle, notice, self.now()));
        }
      }
    }
    int lost =
        store.commitDurably(
            sql -> {
              additions.forEach(addition -> addition.accept(sql));
              return news.lost().stream()
                  .mapToInt(request -> tellOfLoss(sql, handle, request))
                  .sum();
            });
    self.mailStored.fire();
    return lost > 0 || !news.notices().isEmpty();
  }

  private void retryUnopened(SavedHandle handle) {
    List<String> ids = store.read(sql -> UnopenedNotices.ids(sql, handle));
    if (ids.isEmpty()) {
      return;
    }
    SignedWork work = opening(handle);
    for (String id : ids) {
      Optional<Consumer<Sql>> addition =
          store
              .read(sql -> UnopenedNotices.find(sql, handle, id))
              .flatMap(notice -> additionOf(handle, work, notice));
      if (addition.isPresent() || !work.texts().hasLackedAKey()) {
        store.commit(
            sql -> {
              addition.ifPresent(step -> step.accept(sql));
              UnopenedNotices.remove(sql, handle, id);
              return id;
            });
        self.mailStored.fire();
      }
    }
  }

  private SignedWork opening(SavedHandle handle) {
    return SignedWork.opening(members.logs(), link.relay(handle), handle.joined().project());
  }

  /** What puts a notice in the inbox. Empty if it does not open, or is not verified. */
  private Optional<Consumer<Sql>> additionOf(
      SavedHandle handle, SignedWork work, News.Notice notice) {
    if (notice.broadcast() != null) {
      return new SignedBroadcasts(work)
          .tryOpen(notice.broadcast())
          .map(opened -> sql -> add(sql, handle, opened, notice.reason()));
    }
    return Lenient.orEmpty(() -> new VerifiedNotices(work, members, handle).textOf(notice))
        .flatMap(text -> text)
        .map(text -> sql -> add(sql, handle, notice, text));
  }

  private int tellOfLoss(Sql sql, SavedHandle handle, String request) {
    AwaitedRequests.start(sql, handle.mailbox(), request)
        .ifPresent(
            start ->
                add(
                    sql,
                    handle,
                    Envelope.newId(),
                    NoticeText.ofLoss(request, start),
                    request,
                    Wake.RESULT));
    return AwaitedRequests.remove(sql, handle.mailbox(), request);
  }

  /** The broker can take a broadcast's urgency or its pin away, but cannot give it either. */
  private void add(Sql sql, SavedHandle handle, SignedBroadcasts.Opened opened, Wake reason) {
    boolean recent = opened.isRecent(self.now());
    SignedBroadcast signed = opened.signed();
    if (recent || opened.pinned()) {
      ReceivedBroadcasts.add(
          sql,
          handle.joined().address(),
          signed,
          handle.joined().project() + "/" + signed.from(),
          recent && signed.urgent() && reason != Wake.TIMEOUT,
          self.now());
    }
  }

  private void add(Sql sql, SavedHandle handle, News.Notice notice, String text) {
    String request = notice.request() == null ? null : notice.request().id();
    if (request != null) {
      withdrawOffer(sql, handle, request, notice.id());
      if (notice.reason() == Wake.RESULT) {
        AwaitedRequests.remove(sql, handle.mailbox(), request);
      }
    }
    // An agent that is not at work need do nothing about a reservation that ran out.
    boolean quiet = notice.type().equals(ReservationPage.RAN_OUT);
    add(sql, handle, notice.id(), text, request, quiet ? Wake.TIMEOUT : notice.reason());
  }

  private void add(
      Sql sql, SavedHandle handle, String id, String text, @Nullable String request, Wake reason) {
    if (Inbox.addNotice(sql, handle.joined().address(), id, text, request, self.now())) {
      sql.update("INSERT INTO news (seq, reason) VALUES (last_insert_rowid(), ?)", reason);
    }
  }

  /** Spares the notice that is being stored, which may have been stored once already. */
  private static int withdrawOffer(Sql sql, SavedHandle handle, String request, String spared) {
    return sql.update(
        "DELETE FROM inbox WHERE seq IN (SELECT seq "
            + OFFERS
            + " AND in_reply_to = ?2 AND id != ?3)",
        handle.mailbox(),
        request,
        spared);
  }
}
