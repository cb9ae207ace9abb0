package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the pool. */
public record Requests(Tx tx) {
  private static final int PAGE = 1000;
  private static final int NAMESAKES_SHOWN = 4;
  private static final int PAGE_BYTES = 1 << 19;
  private static final String SELECT =
      """
      SELECT project, author, holder, opened_seq, id, author_name, target, state, holder_name, due,
        ts, expires, seq, pubkey, sig, body, result,
        (SELECT name FROM member m WHERE m.project = request.project AND m.pubkey = request.pubkey)
      FROM request WHERE\s""";

  @FunctionalInterface
  interface Change {
    void make(Job job) throws SQLException;
  }

  /** A request that is open, and the event at which it opened. */
  record Opening(String id, long seq) {}

  /** By its id, or a prefix that no other has. */
  public Job find(String project, String typed) throws SQLException {
    String prefix = Naming.fold(typed);
    List<Job> found =
        prefix.isEmpty() || !Hex.isLowercase(prefix, prefix.length())
            ? List.of()
            : where(
                "project = ? AND id >= ? AND id < ? ORDER BY id LIMIT ?",
                project,
                prefix,
                prefix + "g",
                NAMESAKES_SHOWN);
    if (found.size() != 1) {
      throw ErrorCode.UNKNOWN_REQUEST.because(
          (found.isEmpty()
                  ? "No request has that id."
                  : found.stream()
                      .map(Job::id)
                      .collect(
                          Collectors.joining(
                              ", ",
                              "Several requests' ids start so, among them ",
                              ". Give more of it.")))
              + " `rollcall requests` lists them.");
    }
    return found.get(0);
  }

  /**
   * Those posted after an event, in one state or all.
   *
   * @param claimant keeps to the requests of others for this agent's targets
   */
  public WorkRequest.Page page(
      String project, @Nullable State state, @Nullable Agent claimant, long after)
      throws SQLException {
    String among = state == null ? "" : "state = '" + Tables.word(state) + "' AND ";
    List<Object> arguments = new ArrayList<>();
    if (claimant != null) {
      among +=
          "author != ? AND target IN (?" + ", ?".repeat(claimant.targets().size() - 1) + ") AND ";
      arguments.add(claimant.mailbox());
      arguments.addAll(claimant.targets());
    }
    String following = among + "project = ? AND seq > ? ORDER BY seq LIMIT ?";
    IntFunction<Object[]> upTo =
        limit -> Stream.concat(arguments.stream(), Stream.of(project, after, limit)).toArray();
    // Sizes first, since PostgreSQL sends every row of a query, however few are then read.
    List<Long> sizes =
        tx.sql()
            .list(
                "SELECT bytes FROM request WHERE " + following,
                row -> row.getLong(1),
                upTo.apply(PAGE + 1));
    int count = 0;
    for (long bytes = 0; count < Math.min(sizes.size(), PAGE) && bytes < PAGE_BYTES; count++) {
      bytes += sizes.get(count);
    }
    return new WorkRequest.Page(
        where(following, upTo.apply(count)).stream().map(Job::request).toList(),
        count < sizes.size());
  }

  /** The first open requests of others that the agent may claim, and that opened after an event. */
  List<Opening> offersFor(Agent agent, long after, int limit) throws SQLException {
    List<Opening> offers = new ArrayList<>();
    for (String target : agent.targets()) {
      offers.addAll(
          tx.sql()
              .list(
                  "SELECT id, opened_seq FROM request WHERE state = 'open' AND project = ? AND target = ? AND opened_seq > ? AND author != ? ORDER BY opened_seq LIMIT ?",
                  row -> new Opening(row.getString(1), row.getLong(2)),
                  agent.project(),
                  target,
                  after,
                  agent.mailbox(),
                  limit));
    }
    return offers.stream().sorted(Comparator.comparingLong(Opening::seq)).limit(limit).toList();
  }

  boolean isOpen(String project, String id) throws SQLException {
    return tx.sql()
        .first(
            "SELECT state FROM request WHERE project = ? AND id = ?",
            row -> row.getString(1),
            project,
            id)
        .equals(Optional.of("open"));
  }

  Optional<Job> withId(String project, String id) throws SQLException {
    return where("project = ? AND id = ?", project, id).stream().findFirst();
  }

  /** Changes requests until none meets the condition: a few at a time, since each has its text. */
  void drain(Change change, String condition, Object... arguments) throws SQLException {
    List<Job> few;
    do {
      few = where(condition + " LIMIT 32", arguments);
      for (Job job : few) {
        change.make(job);
      }
    } while (!few.isEmpty());
  }

  List<Job> where(String condition, Object... arguments) throws SQLException {
    return tx.sql().list(SELECT + condition, Requests::job, arguments);
  }

  private static Job job(ResultSet row) throws SQLException {
    State state = State.parse(row.getString(8));
    byte[] result = row.getBytes(17);
    WorkRequest request =
        new WorkRequest(
            row.getString(5),
            row.getString(6),
            row.getString(18),
            row.getString(7),
            new String(row.getBytes(16), UTF_8),
            state,
            row.getString(9),
            result == null ? null : new String(result, UTF_8),
            state == State.CLAIMED ? row.getLong(10) : null,
            row.getLong(11),
            row.getLong(12),
            row.getLong(13),
            Pubkey.parse(row.getString(14)),
            row.getString(15));
    return new Job(row.getString(1), request, row.getString(2), row.getString(3), row.getLong(4));
  }
}
