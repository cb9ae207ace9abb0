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

/** Reads the pool: for the rules without texts, and whole for members. */
public record Requests(Tx tx) {
  private static final int PAGE = 1000;
  private static final int NAMESAKES_SHOWN = 4;
  private static final int PAGE_BYTES = 1 << 19;
  private static final String SELECT =
      """
      SELECT project, id, state, target, author, author_name, member, pubkey, holder, holder_name, expires, bytes
      FROM request WHERE\s""";

  private static final String SELECT_WHOLE =
      """
      SELECT id, author_name, target, state, holder_name, due, ts, expires, seq, pubkey, sig, body, result,
        attempt, result_by, result_sig,
        (SELECT name FROM member m WHERE m.project = request.project AND m.pubkey = request.member) AS member_name
      FROM request WHERE\s""";

  /** A request that is open, and the event at which it opened. */
  record Opening(String id, long seq) {}

  /** By its id, or a prefix that no other has. */
  public StoredRequest find(String project, String typed) throws SQLException {
    String prefix = Naming.fold(typed);
    List<StoredRequest> found =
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
                      .map(StoredRequest::id)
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
      String project, @Nullable State state, @Nullable StoredAgent claimant, long after)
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
                row -> row.getLong("bytes"),
                upTo.apply(PAGE + 1));
    int count = 0;
    for (long bytes = 0; count < Math.min(sizes.size(), PAGE) && bytes < PAGE_BYTES; count++) {
      bytes += sizes.get(count);
    }
    return new WorkRequest.Page(
        tx.sql().list(SELECT_WHOLE + following, Requests::whole, upTo.apply(count)),
        count < sizes.size());
  }

  /** The first open requests of others that the agent may claim, and that opened after an event. */
  List<Opening> offersFor(StoredAgent agent, long after, int limit) throws SQLException {
    List<Opening> offers = new ArrayList<>();
    for (String target : agent.targets()) {
      offers.addAll(
          tx.sql()
              .list(
                  "SELECT id, opened_seq FROM request WHERE state = 'open' AND project = ? AND target = ? AND opened_seq > ? AND author != ? ORDER BY opened_seq LIMIT ?",
                  row -> new Opening(row.getString("id"), row.getLong("opened_seq")),
                  agent.project(),
                  target,
                  after,
                  agent.mailbox(),
                  limit));
    }
    return offers.stream().sorted(Comparator.comparingLong(Opening::seq)).limit(limit).toList();
  }

  /** As members see it, with its text and result. */
  public Optional<WorkRequest> whole(String project, String id) throws SQLException {
    return tx.sql().first(SELECT_WHOLE + "project = ? AND id = ?", Requests::whole, project, id);
  }

  Optional<StoredRequest> withId(String project, String id) throws SQLException {
    return where("project = ? AND id = ?", project, id).stream().findFirst();
  }

  /** Whether the column {@code body} or {@code result} holds these very bytes, or as null none. */
  boolean holds(StoredRequest request, String column, byte @Nullable [] bytes) throws SQLException {
    String query = "SELECT count(*) FROM request WHERE project = ? AND id = ? AND " + column;
    return (bytes == null
            ? tx.sql().number(query + " IS NULL", request.project(), request.id())
            : tx.sql().number(query + " = ?", request.project(), request.id(), bytes))
        > 0;
  }

  List<StoredRequest> where(String condition, Object... arguments) throws SQLException {
    return tx.sql().list(SELECT + condition, Requests::stored, arguments);
  }

  private static StoredRequest stored(ResultSet row) throws SQLException {
    return new StoredRequest(
        row.getString("project"),
        row.getString("id"),
        State.parse(row.getString("state")),
        row.getString("target"),
        row.getString("author"),
        row.getString("author_name"),
        Pubkey.parse(row.getString("member")),
        Pubkey.parse(row.getString("pubkey")),
        row.getString("holder"),
        row.getString("holder_name"),
        row.getLong("expires"),
        row.getLong("bytes"));
  }

  private static WorkRequest whole(ResultSet row) throws SQLException {
    State state = State.parse(row.getString("state"));
    byte[] result = row.getBytes("result");
    return new WorkRequest(
        row.getString("id"),
        row.getString("author_name"),
        row.getString("member_name"),
        row.getString("target"),
        new String(row.getBytes("body"), UTF_8),
        state,
        row.getString("holder_name"),
        result == null ? null : new String(result, UTF_8),
        state == State.CLAIMED ? row.getLong("due") : null,
        row.getLong("ts"),
        row.getLong("expires"),
        row.getLong("seq"),
        Pubkey.parse(row.getString("pubkey")),
        row.getString("sig"),
        row.getLong("attempt"),
        Projects.keyIn(row, "result_by"),
        row.getString("result_sig"),
        null);
  }
}
