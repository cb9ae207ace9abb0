package dev.rollcall.client.internal.store;

import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** The questions in the inbox whose senders still wait for an answer. */
public final class OpenQuestions {
  // Spelt as in the index, or SQLite would not use it.
  private static final String OPEN = "question IN ('open', 'reminded')";

  /** One that an agent has read. */
  public record Question(String id, String peer, Address from, Address to, boolean reminded) {
    /** Whether mail for this recipient would be for its asker. */
    public boolean isFrom(Recipient recipient) {
      String named = Naming.fold(recipient.toString());
      return Stream.of(peer, peer + "#" + from.sessionId())
          .map(Naming::fold)
          .anyMatch(named::equals);
    }
  }

  private OpenQuestions() {}

  public static boolean isQuestion(Sql sql, Address sender, String id) {
    return sql.number(
            "SELECT question IS NOT NULL FROM inbox WHERE sender_key = ? AND id = ?",
            sender.pubkey(),
            id)
        == 1;
  }

  /** Those that were read in these mailboxes, oldest first. */
  public static List<Question> read(Sql sql, Collection<Address> mailboxes, long now) {
    List<Question> all = new ArrayList<>();
    for (Address mailbox : mailboxes) {
      all.addAll(
          sql.list(
              "SELECT id, peer, sender_key, sender_session, question FROM inbox INDEXED BY inbox_questions WHERE "
                  + OPEN
                  + " AND session = ? AND (status = 'read' OR handed) AND expires >= ? ORDER BY seq",
              row ->
                  new Question(
                      row.getString("id"),
                      row.getString("peer"),
                      new Address(
                          Pubkey.parse(row.getString("sender_key")),
                          row.getString("sender_session")),
                      mailbox,
                      row.getString("question").equals("reminded")),
              mailbox.sessionId(),
              now));
    }
    return all;
  }

  /** Posts one notice for each question that a session has read, and returns how many. */
  public static int remind(Sql sql, Self self) {
    List<Question> due =
        read(sql, self.mailboxes(), self.now()).stream().filter(one -> !one.reminded()).toList();
    for (Question question : due) {
      sql.update(
          "UPDATE inbox SET question = 'reminded' WHERE sender_key = ? AND id = ?",
          question.from().pubkey(),
          question.id());
      String text =
          "%s still waits for your answer to question %s. Send it as a reply, even if it is only that you cannot answer."
              .formatted(question.peer(), Text.shortId(question.id()));
      Inbox.addNotice(sql, question.to(), Envelope.newId(), text, question.id(), self.now());
    }
    return due.size();
  }

  /** Closes the question that a reply is to. Returns whether it is to one. */
  public static boolean answer(Sql sql, String id, Address asker) {
    boolean isQuestion =
        sql.update(
                "UPDATE inbox SET question = 'closed' WHERE sender_key = ? AND id = ? AND question IS NOT NULL",
                asker.pubkey(),
                id)
            > 0;
    if (isQuestion) {
      Inbox.withdrawNotice(sql, id);
    }
    return isQuestion;
  }

  /** Closes a session's question. Returns whether it was unread, so that nobody need hear of it. */
  public static boolean withdraw(Sql sql, Address asker) {
    boolean unread = false;
    for (String id :
        sql.texts(
            "SELECT id FROM inbox INDEXED BY inbox_questions WHERE "
                + OPEN
                + " AND sender_key = ? AND sender_session = ?",
            asker.pubkey(),
            asker.sessionId())) {
      answer(sql, id, asker);
      unread |=
          sql.update(
                  """
                  UPDATE inbox SET status = 'rejected', reason = 'it was withdrawn'
                  WHERE sender_key = ? AND id = ? AND status = 'delivered' AND reader IS NULL
                  """,
                  asker.pubkey(),
                  id)
              > 0;
    }
    if (unread) {
      Inbox.dropRejectedTexts(sql);
    }
    return unread;
  }
}
