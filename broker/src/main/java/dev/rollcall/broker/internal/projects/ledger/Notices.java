package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.Woken;
import dev.rollcall.protocol.projects.WorkRequest;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the broker tells agents. A notice for one agent is stored until it is acknowledged. Offers
 * are read from the pool instead, so a request costs the same however many may claim it.
 */
public record Notices(Tx tx) {
  private static final int PAGE = 64;
  private static final int PAGE_CHARS = 1 << 19;
  private static final int OFFERS_AT_ONCE = 32;
  private static final int LOOSE_NOTICES_KEPT = 64;
  private static final int OFFER_CHARACTERS = 500;
  private static final int REMINDER_CHARACTERS = 60;

  private record Stored(long seq, String id, Wake reason, @Nullable String request, String text) {}

  /**
   * Wakes an agent with a text of the broker's own. Only the session that is there now gets it.
   *
   * @param seq the event that caused it, which no other notice to this agent may share
   */
  public void tell(Agent agent, long seq, String text) throws SQLException {
    store(agent.project(), agent.mailbox(), seq, Wake.MAIL, null, text);
    tx.sql()
        .update(
            """
        DELETE FROM notice WHERE agent = ? AND request IS NULL AND seq <=
          (SELECT seq FROM notice WHERE agent = ? AND request IS NULL ORDER BY seq DESC LIMIT 1 OFFSET ?)""",
            agent.mailbox(),
            agent.mailbox(),
            LOOSE_NOTICES_KEPT);
  }

  /** The first thing after an event that the agent has not been told. */
  public Woken first(Agent agent, long after) throws SQLException {
    List<Woken> firsts = new ArrayList<>();
    stored(agent, after, 1).forEach(notice -> firsts.add(new Woken(notice.reason(), notice.seq())));
    tx.requests()
        .offersFor(agent, Math.max(after, agent.toldSeq()), 1)
        .forEach(opening -> firsts.add(new Woken(Wake.REQUEST, opening.seq())));
    return firsts.stream().min(Comparator.comparingLong(Woken::seq)).orElse(Woken.NOT);
  }

  /**
   * Forgets what is acknowledged, and returns what follows.
   *
   * @param offered requests of which the agent still has unread offers
   */
  public News take(Agent agent, long ack, List<String> offered) throws SQLException {
    long latest = tx.projects().withId(agent.project()).seq();
    long told = Math.max(agent.toldSeq(), Math.min(ack, latest));
    if (ack > 0) {
      tx.sql().update("DELETE FROM notice WHERE agent = ? AND seq <= ?", agent.mailbox(), ack);
      tx.sql().update("UPDATE agent SET told_seq = ? WHERE mailbox = ?", told, agent.mailbox());
    }
    List<News.Notice> notices = new ArrayList<>();
    long chars = 0;
    for (Stored stored : stored(agent, 0, PAGE)) {
      String text = stored.text() + resultOf(agent.project(), stored);
      notices.add(new News.Notice(stored.id(), stored.request(), text));
      chars += text.length();
      if (notices.size() == PAGE || chars >= PAGE_CHARS) {
        notices.addAll(offers(agent, told, stored.seq()));
        return new News(notices, List.of(), stored.seq(), true);
      }
    }
    notices.addAll(offers(agent, told, latest));
    List<String> stale = new ArrayList<>();
    for (String id : offered) {
      if (!tx.requests().isOpen(agent.project(), id)) {
        stale.add(id);
      }
    }
    return new News(notices, stale, latest, false);
  }

  /**
   * @param lead words that the request's id and the start of its text complete
   */
  void tellOf(Job job, String mailbox, long seq, Wake reason, String lead) throws SQLException {
    if (tx.agents().at(mailbox).isPresent()) {
      String start = Text.excerpt(job.request().text(), REMINDER_CHARACTERS);
      // JSON leaves some of Unicode's line breaks as they are.
      String reminder = Json.string(start.replaceAll("\\R", " "));
      store(
          job.project(),
          mailbox,
          seq,
          reason,
          job.id(),
          lead + " " + job.id() + ", " + reminder + ".");
    }
  }

  void offer(String project, String target, long seq, String author) {
    call(new Topics.Call(Topics.audienceOf(project, target), new Woken(Wake.REQUEST, seq), author));
  }

  /** Results wait for the name. A nudge was meant for one session. */
  void dropThoseForAnEarlierSession(Agent agent) throws SQLException {
    tx.sql().update("DELETE FROM notice WHERE agent = ? AND request IS NULL", agent.mailbox());
  }

  private List<News.Notice> offers(Agent agent, long after, long upTo) throws SQLException {
    List<News.Notice> notices = new ArrayList<>();
    for (Requests.Opening opening : tx.requests().offersFor(agent, after, OFFERS_AT_ONCE + 1)) {
      if (opening.seq() > upTo) {
        break;
      }
      String id = Hex.sha256(agent.handle() + opening.id() + opening.seq()).substring(0, 32);
      notices.add(
          notices.size() == OFFERS_AT_ONCE
              ? new News.Notice(
                  id,
                  null,
                  "More requests are open to you than are shown here. `rollcall requests --state open` lists them.")
              : offerOf(
                  tx.requests().withId(agent.project(), opening.id()).orElseThrow().request(), id));
    }
    return notices;
  }

  private static News.Notice offerOf(WorkRequest request, String noticeId) {
    String text =
        "Request %s for %s is open, and the first to claim it gets it. %s asks:%s"
            .formatted(
                request.id(),
                request.target(),
                request.from(),
                quoted(Text.excerpt(request.text(), OFFER_CHARACTERS)));
    return new News.Notice(News.offerId(request.id(), noticeId), request.id(), text);
  }

  private String resultOf(String project, Stored notice) throws SQLException {
    return notice.request() == null
        ? ""
        : tx.requests()
            .withId(project, notice.request())
            .map(job -> job.request().result())
            .map(result -> " Its result, in that agent's words:" + quoted(result))
            .orElse("");
  }

  private List<Stored> stored(Agent agent, long after, int limit) throws SQLException {
    return tx.sql()
        .list(
            "SELECT seq, id, reason, request, body FROM notice WHERE agent = ? AND seq > ? ORDER BY seq LIMIT ?",
            row ->
                new Stored(
                    row.getLong(1),
                    row.getString(2),
                    Tables.constant(Wake.class, row.getString(3)),
                    row.getString(4),
                    new String(row.getBytes(5), UTF_8)),
            agent.mailbox(),
            after,
            limit);
  }

  private void store(
      String project, String mailbox, long seq, Wake reason, @Nullable String request, String text)
      throws SQLException {
    tx.sql()
        .update(
            "INSERT INTO notice VALUES (?, ?, ?, ?, ?, ?, ?)",
            mailbox,
            seq,
            project,
            Envelope.newId(),
            Tables.word(reason),
            request,
            text.getBytes(UTF_8));
    call(new Topics.Call(mailbox, new Woken(reason, seq), ""));
  }

  private void call(Topics.Call call) {
    tx.sql().signal(Topics.NEWS, Json.string(call));
  }

  /** Marks every line, so that no agent's words can pass for the broker's. */
  public static String quoted(String words) {
    return ("\n" + words).replaceAll("\\R", "\n> ");
  }
}
