package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What holders and time do to a request. Each call can be repeated without harm. A request's {@code
 * due} is when time next changes it: a blocked or open one expires, a claim lapses, a finished one
 * is forgotten.
 */
public record Pool(Tx tx) {
  // How much one transaction settles, so that mail, which shares its thread, is not held up.
  private static final int SETTLED_AT_ONCE = 256;
  private static final int SETTLED_BYTES_AT_ONCE = 4 << 20;

  // How much longer a finished request stays each time that a dependant is found to need it.
  private static final long NEEDED_KEPT_MS = 24 * 3_600_000L;

  /** The {@code due} of a request whose author has gone. Only its cancellation may replace it. */
  static final long WITHDRAWN = 0;

  /** A result's signature, as its holder gives it. */
  public record Signature(Pubkey by, String sig) {}

  public void claim(StoredAgent agent, StoredRequest request) throws SQLException {
    if (request.isWith(agent) && request.state() == State.CLAIMED) {
      return;
    }
    if (!agent.targets().contains(request.target())) {
      throw ErrorCode.NOT_ELIGIBLE.because(
          "This request is for "
              + ProjectNames.shown(request.target())
              + ", and "
              + agent.name()
              + " answers to "
              + agent.targets().stream().map(ProjectNames::shown).collect(Collectors.joining(", "))
              + ". Leave it to others, or join again with that capability.");
    }
    if (request.state() == State.BLOCKED) {
      throw ErrorCode.REQUEST_BLOCKED.because(request.describe() + " Take another.");
    }
    if (request.state() != State.OPEN) {
      ErrorCode code =
          request.holder() == null || request.isWith(agent)
              ? ErrorCode.REQUEST_CLOSED
              : ErrorCode.ALREADY_CLAIMED;
      throw code.because(request.describe() + " Take another.");
    }
    take(agent, request, null);
  }

  /**
   * Claims the best request that is open to the agent, and returns its id.
   *
   * @param call while the claim stands, the same call gets the same request
   */
  public String claimNext(StoredAgent agent, String call) throws SQLException {
    for (StoredRequest taken :
        tx.requests()
            .where("state = 'claimed' AND holder = ? AND claim_call = ?", agent.mailbox(), call)) {
      return taken.id();
    }
    StoredRequest best =
        tx.requests()
            .nextFor(agent)
            .orElseThrow(
                () ->
                    ErrorCode.NOTHING_OPEN.because("No request is open to " + agent.name() + "."));
    take(agent, best, call);
    return best.id();
  }

  public void renew(StoredAgent agent, StoredRequest request) throws SQLException {
    requireClaim(agent, request);
    move(request, State.CLAIMED, agent, tx.now() + ProjectLimits.CLAIM_MS);
  }

  public void renewAllOf(StoredAgent agent) throws SQLException {
    tx.sql.send(
        "UPDATE request SET due = ? WHERE state = 'claimed' AND holder = ?",
        tx.now() + ProjectLimits.CLAIM_MS,
        agent.mailbox());
  }

  /** The request is not offered to this agent again, until it is reassigned. */
  public void release(StoredAgent agent, StoredRequest request, @Nullable String reason)
      throws SQLException {
    if (!request.isWith(agent) && tx.requests().wasReleasedBy(agent, request)) {
      return;
    }
    requireClaim(agent, request);
    if (reason != null) {
      tx.projects().withId(request.project()).requireStorable(reason);
    }
    byte[] words = Tables.bytes(reason);
    // Never given back, since the author's notice keeps a copy.
    long bytes = words == null ? 0 : words.length;
    if (bytes > 0) {
      tx.quota().take(request.project(), bytes);
    }
    tx.sql.send(
        "UPDATE request SET reason = ?, bytes = bytes + ? WHERE project = ? AND id = ? AND (? OR reason IS NOT NULL)",
        words,
        bytes,
        request.project(),
        request.id(),
        reason != null);
    tx.sql.send(
        "INSERT INTO releaser (project, request, agent) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        request.project(),
        request.id(),
        agent.mailbox());
    reopen(request, "request_released", reason);
  }

  /**
   * @param outcome done or failed
   */
  public void complete(
      StoredAgent agent,
      StoredRequest request,
      State outcome,
      @Nullable String result,
      @Nullable Signature signed,
      RequestFiles.Given files)
      throws SQLException {
    StoredProject project = tx.projects().withId(request.project());
    byte[] body = Tables.bytes(result);
    // Sealing a text twice gives different bytes, so there the client compares.
    if (request.isWith(agent)
        && request.state() == outcome
        && (project.isSealed() || tx.requests().hasResult(request, body))) {
      return;
    }
    requireClaim(agent, request);
    project.requireStorable(result);
    putSignature(project, agent, request, signed);
    if (body != null) {
      tx.quota().take(request.project(), body.length);
      putResult(request, body);
    }
    if (signed != null) {
      tx.requestFiles().addToResult(project, request.id(), files, signed.by());
    }
    long seq = finish(request, outcome, agent, agent.name());
    tx.notices()
        .tellOf(request, request.author(), seq, "request_" + outcome, Wake.RESULT, agent.name());
    noteWork(agent);
  }

  /** Fails an open request in no agent's name, for a reason that becomes its result. */
  public void giveUp(StoredRequest request, String reason) throws SQLException {
    byte[] body = reason.getBytes(UTF_8);
    tx.quota().count(request.project(), body.length);
    putResult(request, body);
    long seq = finish(request, State.FAILED, null, null);
    tx.notices().tellOf(request, request.author(), seq, "request_failed", Wake.RESULT, null);
  }

  void takeBackFrom(StoredAgent agent) throws SQLException {
    for (StoredRequest request : tx.requests().heldBy(agent)) {
      if (request.due() != WITHDRAWN) {
        reopen(request, "request_released", null);
      }
    }
  }

  /** Makes a removed member's requests due, so that they are cancelled before any further call. */
  void withdrawAllOf(String project, Pubkey member) throws SQLException {
    tx.sql.send(
        "UPDATE request SET due = ? WHERE project = ? AND member = ? AND state IN ('blocked', 'open', 'claimed')",
        WITHDRAWN,
        project,
        member);
  }

  /** The same for a revoked device's, in every project. */
  void withdrawAllSignedBy(Pubkey device) throws SQLException {
    tx.sql.send(
        "UPDATE request SET due = ? WHERE pubkey = ? AND state IN ('blocked', 'open', 'claimed')",
        WITHDRAWN,
        device);
  }

  /** Settles some of the requests whose time is up, and returns whether that was all of them. */
  boolean settleOverdue(String project) throws SQLException {
    List<StoredRequest> overdue =
        tx.requests()
            .where(
                "project = ? AND due <= ? ORDER BY due LIMIT ?",
                project,
                tx.now(),
                SETTLED_AT_ONCE);
    long bytes = 0;
    for (StoredRequest request : overdue) {
      if (bytes >= SETTLED_BYTES_AT_ONCE) {
        return false;
      }
      bytes += request.bytes();
      settle(request);
    }
    return overdue.size() < SETTLED_AT_ONCE;
  }

  private void settle(StoredRequest request) throws SQLException {
    if (request.state().isFinal()) {
      if (tx.dependencies().isNeeded(request)) {
        tx.requests().set(request, "due = ?", tx.now() + NEEDED_KEPT_MS);
      } else {
        tx.quota().forget(request);
      }
    } else if (hasLostItsAuthor(request)) {
      long seq = finish(request, State.CANCELLED, null, null);
      if (request.holder() != null) {
        tx.notices().tellOf(request, request.holder(), seq, "request_cancelled", Wake.MAIL, null);
      }
    } else if (request.state() != State.CLAIMED) {
      expire(request);
    } else {
      reopen(request, "claim_lapsed", null);
    }
  }

  boolean hasLostItsAuthor(StoredRequest request) throws SQLException {
    return tx.members().isGone(request.project(), request.member())
        || DeviceIndex.isRevoked(tx.sql, request.signer());
  }

  /** The time for which it was blocked does not count against it. */
  void unblock(StoredRequest request) throws SQLException {
    long seq =
        tx.log(request.project())
            .ofRequest("request_unblocked", null, request.id(), request.target());
    long blockedAt = request.due() - ProjectLimits.BLOCKED_MS;
    open(request, seq, request.openUntil() + tx.now() - blockedAt);
  }

  private void take(StoredAgent agent, StoredRequest request, @Nullable String call)
      throws SQLException {
    tx.requests()
        .set(
            request,
            "state = 'claimed', holder = ?, holder_name = ?, due = ?, claim_call = ?",
            agent.mailbox(),
            agent.name(),
            tx.now() + ProjectLimits.CLAIM_MS,
            call);
    tx.log(request.project()).ofRequest("request_claimed", agent.name(), request.id(), null);
    noteWork(agent);
  }

  private void reopen(StoredRequest request, String event, @Nullable String reason)
      throws SQLException {
    tx.reservations().endUnder(request, event.equals("claim_lapsed"));
    long seq =
        tx.log(request.project())
            .ofRequest(event, request.holderName(), request.id(), request.target());
    boolean ownRelease =
        request.author().equals(request.holder()) && event.equals("request_released");
    if (!ownRelease) {
      tx.notices().tellAuthorOfSetback(request, seq, event, request.holderName(), reason);
    }
    if (request.openUntil() <= tx.now()) {
      expire(request);
    } else {
      open(request, seq, request.openUntil());
    }
  }

  private void open(StoredRequest request, long seq, long until) throws SQLException {
    tx.requests()
        .set(
            request,
            "state = 'open', holder = NULL, holder_name = NULL, due = ?, open_until = ?, opened_seq = ?",
            until,
            until,
            seq);
    tx.notices().offer(request.project(), request.target(), seq, request.author());
  }

  private void expire(StoredRequest request) throws SQLException {
    long seq = finish(request, State.EXPIRED, null, request.authorName());
    tx.notices().tellOf(request, request.author(), seq, "request_expired", Wake.RESULT, null);
  }

  long finish(
      StoredRequest request, State end, @Nullable StoredAgent holder, @Nullable String actor)
      throws SQLException {
    tx.reservations().endUnder(request, false);
    move(request, end, holder, tx.now() + ProjectLimits.FINISHED_KEPT_MS);
    long seq = tx.log(request.project()).ofRequest("request_" + end, actor, request.id(), null);
    tx.dependencies().followEndOf(request, end);
    return seq;
  }

  private void move(StoredRequest request, State state, @Nullable StoredAgent holder, long due)
      throws SQLException {
    tx.requests()
        .set(
            request,
            "state = ?, holder = ?, holder_name = ?, due = ?",
            Tables.word(state),
            holder == null ? null : holder.mailbox(),
            holder == null ? null : holder.name(),
            due);
  }

  private void noteWork(StoredAgent agent) throws SQLException {
    tx.agents().set(agent, "worked_at = ?", tx.now());
  }

  private void putSignature(
      StoredProject project, StoredAgent agent, StoredRequest request, @Nullable Signature signed)
      throws SQLException {
    if (signed == null) {
      if (project.isSealed()) {
        throw ErrorCode.NOT_SEALED.because(
            project.name() + " is a sealed project, whose results are signed. Upgrade Rollcall.");
      }
      return;
    }
    project.requireStorable(signed.sig());
    if (!tx.identityOf(signed.by()).equals(agent.owner())) {
      throw ErrorCode.WRONG_KEY.because("A result is signed by a device of its holder's member.");
    }
    tx.requests().set(request, "result_by = ?, result_sig = ?", signed.by(), signed.sig());
  }

  private void putResult(StoredRequest request, byte[] result) throws SQLException {
    tx.requests().set(request, "result = ?, bytes = bytes + ?", result, result.length);
  }

  private static void requireClaim(StoredAgent agent, StoredRequest request) {
    if (request.isWith(agent) && request.state() != State.CLAIMED) {
      throw ErrorCode.REQUEST_CLOSED.because(request.describe() + " Its result stands.");
    }
    if (!request.isWith(agent)) {
      throw ErrorCode.CLAIM_LOST.because(
          agent.name()
              + " has no claim on this request; one lasts 30 minutes unless it is renewed. "
              + request.describe()
              + (request.state() == State.OPEN ? " Claim it to go on." : " Stop work on it."));
    }
  }
}
