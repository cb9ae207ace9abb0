package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AttachmentList;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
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
  private static final List<Priority> RANKED =
      List.of(Priority.HIGH, Priority.NORMAL, Priority.LOW);
  private static final String SELECT =
      """
      SELECT project, id, state, target, author, author_name, member, pubkey, holder, holder_name,
        open_until, due, attempt, bytes
      FROM request WHERE\s""";

  private static final String SELECT_WHOLE =
      """
      SELECT id, author_name, target, state, holder_name, due, ts, expires, seq, pubkey, sig, body, result,
        attempt, result_by, result_sig, predecessors, priority, reason,
        reassigned_by, reassigned_sig, first_target, first_expires, attachments, result_attachments,
        (SELECT name FROM member m WHERE m.project = request.project AND m.pubkey = request.member) AS member_name
      FROM request WHERE\s""";

  private static final String NOT_RELEASED_BY =
      "NOT EXISTS (SELECT 1 FROM releaser r WHERE r.project = request.project AND r.request = request.id AND r.agent = ?)";

  private record Candidate(String id, long rank, long seq) {}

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
   * @param claimant keeps to the requests of others for this agent's targets, which it has not
   *     released
   * @param ended keeps, of the finished requests, to so many of the latest and those that others
   *     need
   */
  public WorkRequest.Page page(
      String project,
      @Nullable State state,
      @Nullable StoredAgent claimant,
      @Nullable Long ended,
      long after)
      throws SQLException {
    String among = state == null ? "" : "state = '" + Tables.word(state) + "' AND ";
    List<Object> arguments = new ArrayList<>();
    if (claimant != null) {
      among +=
          "author != ? AND target IN (?"
              + ", ?".repeat(claimant.targets().size() - 1)
              + ") AND "
              + NOT_RELEASED_BY
              + " AND ";
      arguments.add(claimant.mailbox());
      arguments.addAll(claimant.targets());
      arguments.add(claimant.mailbox());
    }
    if (ended != null) {
      among +=
          "(state IN ('blocked', 'open', 'claimed') OR due > ? OR "
              + Dependencies.NEEDED
              + ") AND ";
      arguments.add(dueBeforeTheLatest(project, ended));
    }
    String following = among + "project = ? AND seq > ? ORDER BY seq LIMIT ?";
    IntFunction<Object[]> upTo =
        limit -> Stream.concat(arguments.stream(), Stream.of(project, after, limit)).toArray();
    // Sizes first, since PostgreSQL sends every row of a query, however few are then read.
    List<Long> sizes =
        tx.sql.list(
            "SELECT bytes FROM request WHERE " + following,
            row -> row.getLong("bytes"),
            upTo.apply(PAGE + 1));
    int count = 0;
    for (long bytes = 0; count < Math.min(sizes.size(), PAGE) && bytes < PAGE_BYTES; count++) {
      bytes += sizes.get(count);
    }
    return new WorkRequest.Page(
        tx.sql.list(SELECT_WHOLE + following, Requests::whole, upTo.apply(count)),
        count < sizes.size());
  }

  /** The first open requests of others that the agent may claim, and that opened after an event. */
  List<Opening> offersFor(StoredAgent agent, long after, int limit) throws SQLException {
    List<Opening> offers = new ArrayList<>();
    for (String target : agent.targets()) {
      offers.addAll(
          tx.sql.list(
              "SELECT id, opened_seq FROM request WHERE state = 'open' AND project = ? AND target = ? AND opened_seq > ? AND author != ? AND "
                  + NOT_RELEASED_BY
                  + " ORDER BY opened_seq LIMIT ?",
              row -> new Opening(row.getString("id"), row.getLong("opened_seq")),
              agent.project(),
              target,
              after,
              agent.mailbox(),
              agent.mailbox(),
              limit));
    }
    return offers.stream().sorted(Comparator.comparingLong(Opening::seq)).limit(limit).toList();
  }

  /**
   * By priority, then age. One look at an index for each target, however long the pool. What the
   * agent posted is for others, unless it names the agent.
   */
  Optional<StoredRequest> nextFor(StoredAgent agent) throws SQLException {
    List<Candidate> candidates = new ArrayList<>();
    for (String target : agent.targets()) {
      candidates.addAll(
          tx.sql.list(
              "SELECT id, priority, seq FROM request WHERE state = 'open' AND project = ? AND target = ? AND author != ? AND "
                  + NOT_RELEASED_BY
                  + " ORDER BY priority, seq LIMIT 1",
              row ->
                  new Candidate(row.getString("id"), row.getLong("priority"), row.getLong("seq")),
              agent.project(),
              target,
              ProjectNames.agentIn(target).isPresent() ? "" : agent.mailbox(),
              agent.mailbox()));
    }
    Optional<Candidate> best =
        candidates.stream()
            .min(Comparator.comparingLong(Candidate::rank).thenComparingLong(Candidate::seq));
    return best.isEmpty() ? Optional.empty() : withId(agent.project(), best.get().id());
  }

  boolean isOpenTo(StoredAgent agent, String id) throws SQLException {
    return where(
            "project = ? AND id = ? AND " + NOT_RELEASED_BY, agent.project(), id, agent.mailbox())
        .stream()
        .anyMatch(it -> it.state() == State.OPEN && agent.targets().contains(it.target()));
  }

  /** Since it was last reassigned. */
  boolean wasReleasedBy(StoredAgent agent, StoredRequest request) throws SQLException {
    return where(
            "project = ? AND id = ? AND " + NOT_RELEASED_BY,
            request.project(),
            request.id(),
            agent.mailbox())
        .isEmpty();
  }

  /** A priority as it is stored: the lowest goes first. */
  static int rankOf(Priority priority) {
    return RANKED.indexOf(priority);
  }

  /** As members see it, with its text and result. */
  public WorkRequest whole(String project, String id) throws SQLException {
    return findWhole(project, id).orElseThrow();
  }

  Optional<WorkRequest> findWhole(String project, String id) throws SQLException {
    return tx.sql.first(SELECT_WHOLE + "project = ? AND id = ?", Requests::whole, project, id);
  }

  Optional<StoredRequest> withId(String project, String id) throws SQLException {
    return where("project = ? AND id = ?", project, id).stream().findFirst();
  }

  /** Its claims, the oldest request first. */
  List<StoredRequest> heldBy(StoredAgent agent) throws SQLException {
    return where("state = 'claimed' AND holder = ? ORDER BY seq", agent.mailbox());
  }

  /** Whether its result is these very bytes, or as null none. */
  boolean hasResult(StoredRequest request, byte @Nullable [] bytes) throws SQLException {
    String query = "SELECT count(*) FROM request WHERE project = ? AND id = ? AND result";
    return (bytes == null
            ? tx.sql.number(query + " IS NULL", request.project(), request.id())
            : tx.sql.number(query + " = ?", request.project(), request.id(), bytes))
        > 0;
  }

  void set(StoredRequest request, String columns, @Nullable Object... values) throws SQLException {
    tx.set("request", columns, values, "project = ? AND id = ?", request.project(), request.id());
  }

  List<StoredRequest> where(String condition, Object... arguments) throws SQLException {
    return tx.sql.list(SELECT + condition, Requests::stored, arguments);
  }

  private long dueBeforeTheLatest(String project, long ended) throws SQLException {
    return tx.sql.number(
        "SELECT due FROM request WHERE project = ? AND state NOT IN ('blocked', 'open', 'claimed') ORDER BY due DESC LIMIT 1 OFFSET ?",
        project,
        ended);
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
        row.getLong("open_until"),
        row.getLong("due"),
        row.getLong("attempt"),
        row.getLong("bytes"));
  }

  private static AttachmentList listIn(ResultSet row, String column) throws SQLException {
    return AttachmentList.stored(Objects.toString(Tables.textIn(row, column), ""));
  }

  private static WorkRequest whole(ResultSet row) throws SQLException {
    State state = State.parse(row.getString("state"));

    String after = row.getString("predecessors");
    Pubkey reassigner = Tables.keyIn(row, "reassigned_by");
    return new WorkRequest(
        row.getString("id"),
        row.getString("author_name"),
        row.getString("member_name"),
        row.getString("target"),
        new String(row.getBytes("body"), UTF_8),
        state,
        row.getString("holder_name"),
        Tables.textIn(row, "result"),
        state == State.CLAIMED ? row.getLong("due") : null,
        row.getLong("ts"),
        row.getLong("expires"),
        row.getLong("seq"),
        Pubkey.parse(row.getString("pubkey")),
        row.getString("sig"),
        row.getLong("attempt"),
        Tables.keyIn(row, "result_by"),
        row.getString("result_sig"),
        null,
        after.isEmpty() ? List.of() : List.of(after.split(" ")),
        RANKED.get(row.getInt("priority")),
        reassigner == null
            ? null
            : new WorkRequest.Reassigned(
                reassigner,
                row.getString("reassigned_sig"),
                row.getString("first_target"),
                row.getLong("first_expires")),
        Tables.textIn(row, "reason"),
        listIn(row, "attachments"),
        listIn(row, "result_attachments"),
        null);
  }
}
