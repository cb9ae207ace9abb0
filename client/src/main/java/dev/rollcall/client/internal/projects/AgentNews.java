package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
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
      News news = ask(handle, 0);
      while (!news.notices().isEmpty()) {
        store(handle, news.notices());
        news = ask(handle, news.cursor());
      }
      List<String> stale = news.stale();
      if (!stale.isEmpty()) {
        store.commit(
            sql ->
                stale.stream().mapToInt(request -> withdrawOffer(sql, handle, request, "")).sum());
      }
    } catch (RollcallException e) {
      if (Joined.hasEnded(e)) {
        link.readMailboxOf(null);
      }
      throw e;
    }
  }

  /** Each notice of the broker's ends one wait. Other mail ends every wait until it is read. */
  Wake takeReasonToWake(SavedHandle handle) {
    String fresh = "SELECT seq " + UNREAD + " AND NOT ended_wait ORDER BY seq LIMIT 1";
    if (store.read(sql -> sql.number(fresh, handle.mailbox())) != 0) {
      Optional<String> reason =
          store.commit(
              sql ->
                  sql.first(
                      "UPDATE news SET ended_wait = 1 WHERE seq = (" + fresh + ") RETURNING reason",
                      row -> row.getString(1),
                      handle.mailbox()));
      if (reason.isPresent()) {
        return Wake.valueOf(reason.get().toUpperCase(Locale.ROOT));
      }
    }
    String mail =
        "SELECT 1 FROM inbox WHERE status = 'delivered' AND session = ? AND reader IS NULL AND kind != 'goodbye' AND seq NOT IN (SELECT seq FROM news)";
    return self.mailboxes().stream()
            .anyMatch(mailbox -> store.read(sql -> sql.number(mail, mailbox.sessionId())) == 1)
        ? Wake.MAIL
        : Wake.TIMEOUT;
  }

  private News ask(SavedHandle handle, long ack) {
    List<String> offered =
        store.read(
            sql ->
                sql.list(
                    "SELECT in_reply_to " + OFFERS + " AND in_reply_to IS NOT NULL LIMIT ?2",
                    row -> row.getString(1),
                    handle.mailbox(),
                    ProjectLimits.OFFERS_CHECKED));
    return link.call(
        handle,
        Relay.Call.post("/api/notices", Map.of("ack", ack, "offered", offered)),
        News.class);
  }

  private void store(SavedHandle handle, List<News.Notice> notices) {
    Map<News.Notice, String> texts = new LinkedHashMap<>();
    notices.forEach(notice -> textOf(handle, notice).ifPresent(text -> texts.put(notice, text)));
    store.commitDurably(
        sql -> {
          texts.forEach((notice, text) -> add(sql, handle, notice, text));
          return texts.size();
        });
    self.mailStored.fire();
  }

  private void add(Sql sql, SavedHandle handle, News.Notice notice, String text) {
    String request = notice.request() == null ? null : notice.request().id();
    if (request != null) {
      withdrawOffer(sql, handle, request, notice.id());
    }
    if (Inbox.addNotice(sql, handle.joined().address(), notice.id(), text, request, self.now())) {
      sql.update("INSERT INTO news (seq, reason) VALUES (last_insert_rowid(), ?)", notice.reason());
    }
  }

  /**
   * Empty for what the broker cannot prove. No agent is woken for that, and it holds nothing up.
   */
  private Optional<String> textOf(SavedHandle handle, News.Notice notice) {
    try {
      Envelope.requireId(notice.id());
      WorkRequest request = notice.request();
      if (request != null) {
        WorkRequest checked =
            members.verify(link.relay(handle), handle.project(), List.of(request)).get(0);
        if (checked.member() == null && notice.reason() == Wake.REQUEST) {
          if (request.member() != null) {
            members.tellOfChange(
                handle.joined().address(), handle.project(), request.member(), request.pubkey());
          }
          return Optional.empty();
        }
      }
      return Optional.of(NoticeText.of(notice));
    } catch (RollcallException e) {
      if (e.mayPass()) {
        throw e;
      }
      LOG.debug("Skipped a notice: {}", e.code());
      return Optional.empty();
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
