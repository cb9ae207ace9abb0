package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.Wake;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Whom a broadcast is for, and who has read it. An agent has one mark, up to which it has read all,
 * and a row only for what it read out of turn.
 */
record BroadcastReaders(Tx tx) {
  /** Of a broadcast {@code b} and a reader {@code r}. Pins are for latecomers too. */
  private static final String UNREAD =
      """
      b.seq > r.read_seq AND (b.seq > r.joined_seq OR b.pinned) AND b.author != r.agent AND NOT EXISTS
        (SELECT 1 FROM broadcast_read x WHERE x.agent = r.agent AND x.seq = b.seq)""";

  // To a latecomer, a pin is no longer urgent.
  private static final String WAKES = "(b.urgent AND b.seq > r.joined_seq)";

  /**
   * @param reason {@code TIMEOUT} if it wakes nobody
   */
  record Unread(String id, long seq, Wake reason) {}

  /** For a name's first join. */
  void add(StoredAgent agent, long seq) throws SQLException {
    tx.sql.send(
        "INSERT INTO broadcast_reader (agent, project, joined_seq, read_seq) VALUES (?, ?, ?, 0)",
        agent.mailbox(),
        agent.project(),
        seq);
  }

  void remove(StoredAgent agent) throws SQLException {
    tx.sql.send("DELETE FROM broadcast_reader WHERE agent = ?", agent.mailbox());
    tx.sql.send("DELETE FROM broadcast_read WHERE agent = ?", agent.mailbox());
  }

  /** Oldest first. */
  List<Unread> unread(StoredAgent agent, long after, boolean onlyUrgent, int limit)
      throws SQLException {
    List<Object> arguments = new ArrayList<>(List.of(agent.mailbox(), after, Broadcasts.EVERYONE));
    arguments.addAll(agent.targets());
    arguments.add(limit);
    return tx.sql.list(
        """
        SELECT b.id, b.seq, %s AS wakes FROM broadcast_reader r JOIN broadcast b ON b.project = r.project
        WHERE r.agent = ? AND b.seq > ? AND b.target IN (?%s) AND %s%s ORDER BY b.seq LIMIT ?"""
            .formatted(
                WAKES,
                ", ?".repeat(agent.targets().size()),
                UNREAD,
                onlyUrgent ? " AND " + WAKES : ""),
        row ->
            new Unread(
                row.getString("id"),
                row.getLong("seq"),
                row.getBoolean("wakes") ? Wake.MAIL : Wake.TIMEOUT),
        arguments.toArray());
  }

  void markRead(StoredAgent agent, List<String> ids, long latest) throws SQLException {
    if (ids.isEmpty()) {
      return;
    }
    for (String id : ids) {
      tx.sql.send(
          """
          INSERT INTO broadcast_read (agent, seq, project)
          SELECT ?, seq, project FROM broadcast WHERE project = ? AND id = ? ON CONFLICT DO NOTHING""",
          agent.mailbox(),
          agent.project(),
          id);
    }
    long mark =
        unread(agent, 0, false, 1).stream().mapToLong(next -> next.seq() - 1).min().orElse(latest);
    tx.sql.send("UPDATE broadcast_reader SET read_seq = ? WHERE agent = ?", mark, agent.mailbox());
    tx.sql.send("DELETE FROM broadcast_read WHERE agent = ? AND seq <= ?", agent.mailbox(), mark);
  }

  /** The agents' names, in order. */
  List<String> yetToRead(Broadcasts.Row broadcast) throws SQLException {
    Set<String> mailboxes =
        new HashSet<>(
            tx.sql.texts(
                "SELECT r.agent FROM broadcast b JOIN broadcast_reader r ON r.project = b.project WHERE b.project = ? AND b.id = ? AND "
                    + UNREAD,
                broadcast.project(),
                broadcast.id()));
    return tx
        .agents()
        .where("a.project = ? AND m.removed IS NULL ORDER BY a.name", broadcast.project())
        .stream()
        .filter(agent -> mailboxes.contains(agent.mailbox()))
        .filter(
            agent ->
                broadcast.target().equals(Broadcasts.EVERYONE)
                    || agent.targets().contains(broadcast.target()))
        .map(StoredAgent::name)
        .toList();
  }
}
