package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rules of pooled work. Each call can be repeated without harm. A request's {@code due} is when
 * time next changes it: an open one expires, a claim lapses, a finished one is forgotten.
 */
public record Pool(Tx tx) {
  // Stands for a request's other columns and its index entries.
  private static final int ROW_BYTES = 768;

  // How much one transaction settles, so that mail, which shares its thread, is not held up.
  private static final int SETTLED_AT_ONCE = 256;
  private static final int SETTLED_BYTES_AT_ONCE = 4 << 20;

  /** A result's signature, as its holder gives it. */
  public record Signature(Pubkey by, String sig) {}

  public void post(StoredAgent author, Posting posting, String sig) throws SQLException {
    StoredProject project = tx.projects().withId(author.project());
    project.requireStorable(posting.text());
    project.requireStorable(sig);
    // A sealed signature is for members alone to check.
    if (!project.isSealed()) {
      posting.verify(sig);
    }
    if (!posting.project().equals(project.isSealed() ? project.id() : project.name())
        || !posting.from().equals(author.name())
        || !tx.identityOf(posting.pubkey()).equals(author.owner())) {
      throw ErrorCode.WRONG_KEY.because(
          "A request names the project, the agent and the key of the handle that posts it.");
    }
    StoredRequest earlier = tx.requests().withId(project.id(), posting.id()).orElse(null);
    if (earlier != null) {
      requireRepetition(project, earlier, author, posting);
      return;
    }
    if (posting.expires() <= tx.now() || posting.ts() > tx.now() + Limits.CLOCK_SKEW_MS) {
      throw ErrorCode.CLOCK_SKEW.because(
          "By the broker's clock this request has already expired, or is from the future. Check this machine's clock.");
    }
    String target = posting.target();
    if (target.startsWith("@")
        && tx.members()
            .withName(project, target.substring(1))
            .filter(StoredMember::isCurrent)
            .isEmpty()) {
      throw Members.unknown(project, target.substring(1));
    }
    byte[] body = posting.text().getBytes(UTF_8);
    tx.quota().take(project.id(), body.length + ROW_BYTES);
    long seq =
        tx.log(project.id()).ofRequest("request_posted", author.name(), posting.id(), target);
    tx.sql()
        .update(
            """
        INSERT INTO request (project, id, seq, opened_seq, state, due, target, author, author_name,
          ts, expires, member, pubkey, sig, bytes, body)
        VALUES (?, ?, ?, ?, 'open', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            project.id(),
            posting.id(),
            seq,
            seq,
            posting.expires(),
            target,
            author.mailbox(),
            author.name(),
            posting.ts(),
            posting.expires(),
            author.owner(),
            posting.pubkey(),
            sig,
            body.length + ROW_BYTES,
            body);
    tx.notices().offer(project.id(), target, seq, author.mailbox());
  }

  public void claim(StoredAgent agent, StoredRequest request) throws SQLException {
    if (request.isWith(agent) && request.state() == State.CLAIMED) {
      return;
    }
    if (!agent.targets().contains(request.target())) {
      throw ErrorCode.NOT_ELIGIBLE.because(
          "This request is for "
              + shown(request.target())
              + ", and "
              + agent.name()
              + " answers to "
              + agent.targets().stream().map(Pool::shown).collect(Collectors.joining(", "))
              + ". Leave it to others, or join again with that capability.");
    }
    if (request.state() != State.OPEN) {
      ErrorCode code =
          request.holder() == null || request.isWith(agent)
              ? ErrorCode.REQUEST_CLOSED
              : ErrorCode.ALREADY_CLAIMED;
      throw code.because(describe(request) + " Take another.");
    }
    move(request, State.CLAIMED, agent, tx.now() + ProjectLimits.CLAIM_MS);
    tx.log(request.project()).ofRequest("request_claimed", agent.name(), request.id(), null);
    noteWork(agent);
  }

  public void renew(StoredAgent agent, StoredRequest request) throws SQLException {
    requireClaim(agent, request);
    move(request, State.CLAIMED, agent, tx.now() + ProjectLimits.CLAIM_MS);
  }

  public void renewAllOf(StoredAgent agent) throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET due = ? WHERE state = 'claimed' AND holder = ?",
            tx.now() + ProjectLimits.CLAIM_MS,
            agent.mailbox());
  }

  public void release(StoredAgent agent, StoredRequest request) throws SQLException {
    requireClaim(agent, request);
    reopen(request, "request_released");
  }

  /**
   * @param outcome done or failed
   */
  public void complete(
      StoredAgent agent,
      StoredRequest request,
      State outcome,
      @Nullable String result,
      @Nullable Signature signed)
      throws SQLException {
    StoredProject project = tx.projects().withId(request.project());
    byte[] body = result == null ? null : result.getBytes(UTF_8);
    if (request.isWith(agent)
        && request.state() == outcome
        && isSame(project, request, "result", body)) {
      return;
    }
    requireClaim(agent, request);
    project.requireStorable(result);
    putSignature(project, agent, request, signed);
    if (body != null) {
      tx.quota().take(request.project(), body.length);
      putResult(request, body);
    }
    long seq = finish(request, outcome, agent, agent.name());
    tx.notices()
        .tellOf(request, request.author(), seq, "request_" + outcome, Wake.RESULT, agent.name());
    noteWork(agent);
  }

  public void cancel(StoredAgent agent, StoredRequest request) throws SQLException {
    if (!request.author().equals(agent.mailbox())) {
      tx.members().ownerOf(agent).requireAdmin("cancel another agent's request");
    }
    if (request.state() == State.CANCELLED) {
      return;
    }
    if (request.state().isFinal()) {
      throw ErrorCode.REQUEST_CLOSED.because(describe(request) + " There is nothing to cancel.");
    }
    long seq = finish(request, State.CANCELLED, null, agent.name());
    if (request.holder() != null && !request.isWith(agent)) {
      tx.notices()
          .tellOf(request, request.holder(), seq, "request_cancelled", Wake.MAIL, agent.name());
    }
    if (!request.author().equals(agent.mailbox()) && !request.author().equals(request.holder())) {
      tx.notices()
          .tellOf(request, request.author(), seq, "request_cancelled", Wake.RESULT, agent.name());
    }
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
    for (StoredRequest request :
        tx.requests().where("state = 'claimed' AND holder = ? ORDER BY seq", agent.mailbox())) {
      reopen(request, "request_released");
    }
  }

  /** Makes a removed member's requests due, so that they are cancelled before any further call. */
  void withdrawAllOf(String project, Pubkey member) throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET due = 0 WHERE project = ? AND member = ? AND state IN ('open', 'claimed')",
            project,
            member);
  }

  /** The same for a revoked device's, in every project. */
  void withdrawAllSignedBy(Pubkey device) throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET due = 0 WHERE pubkey = ? AND state IN ('open', 'claimed')", device);
  }

  boolean anyOverdue() throws SQLException {
    return tx.sql().number("SELECT 1 FROM request WHERE due <= ? LIMIT 1", tx.now()) == 1;
  }

  /** Settles some of the requests whose time is up, and returns whether that was all of them. */
  boolean settleOverdue() throws SQLException {
    List<StoredRequest> overdue =
        tx.requests().where("due <= ? ORDER BY due LIMIT ?", tx.now(), SETTLED_AT_ONCE);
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
      tx.quota().forget(request);
    } else if (tx.members().isGone(request.project(), request.member())
        || DeviceIndex.isRevoked(tx.sql(), request.signer())) {
      long seq = finish(request, State.CANCELLED, null, null);
      if (request.holder() != null) {
        tx.notices().tellOf(request, request.holder(), seq, "request_cancelled", Wake.MAIL, null);
      }
    } else if (request.state() == State.OPEN) {
      expire(request);
    } else {
      reopen(request, "claim_lapsed");
    }
  }

  private void reopen(StoredRequest request, String event) throws SQLException {
    long seq =
        tx.log(request.project())
            .ofRequest(event, request.holderName(), request.id(), request.target());
    if (request.expires() <= tx.now()) {
      expire(request);
      return;
    }
    move(request, State.OPEN, null, request.expires());
    tx.sql()
        .update(
            "UPDATE request SET opened_seq = ? WHERE project = ? AND id = ?",
            seq,
            request.project(),
            request.id());
    tx.notices().offer(request.project(), request.target(), seq, request.author());
  }

  private void expire(StoredRequest request) throws SQLException {
    long seq = finish(request, State.EXPIRED, null, request.authorName());
    tx.notices().tellOf(request, request.author(), seq, "request_expired", Wake.RESULT, null);
  }

  private long finish(
      StoredRequest request, State end, @Nullable StoredAgent holder, @Nullable String actor)
      throws SQLException {
    move(request, end, holder, tx.now() + ProjectLimits.FINISHED_KEPT_MS);
    return tx.log(request.project()).ofRequest("request_" + end, actor, request.id(), null);
  }

  private void move(StoredRequest request, State state, @Nullable StoredAgent holder, long due)
      throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET state = ?, holder = ?, holder_name = ?, due = ? WHERE project = ? AND id = ?",
            Tables.word(state),
            holder == null ? null : holder.mailbox(),
            holder == null ? null : holder.name(),
            due,
            request.project(),
            request.id());
  }

  private void noteWork(StoredAgent agent) throws SQLException {
    tx.sql().update("UPDATE agent SET worked_at = ? WHERE mailbox = ?", tx.now(), agent.mailbox());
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
    tx.sql()
        .update(
            "UPDATE request SET result_by = ?, result_sig = ? WHERE project = ? AND id = ?",
            signed.by(),
            signed.sig(),
            request.project(),
            request.id());
  }

  private void putResult(StoredRequest request, byte[] result) throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET result = ?, bytes = bytes + ? WHERE project = ? AND id = ?",
            result,
            result.length,
            request.project(),
            request.id());
  }

  private void requireRepetition(
      StoredProject project, StoredRequest earlier, StoredAgent author, Posting posting)
      throws SQLException {
    if (!earlier.author().equals(author.mailbox())
        || !earlier.target().equals(posting.target())
        || !isSame(project, earlier, "body", posting.text().getBytes(UTF_8))) {
      throw ErrorCode.NAME_TAKEN.because(
          "Another request already has the id " + posting.id() + ". Give each its own.");
    }
  }

  /** Sealing a text twice gives different bytes, so there the client compares. */
  private boolean isSame(
      StoredProject project, StoredRequest request, String column, byte @Nullable [] text)
      throws SQLException {
    return project.isSealed() || tx.requests().holds(request, column, text);
  }

  private static void requireClaim(StoredAgent agent, StoredRequest request) {
    if (request.isWith(agent) && request.state() != State.CLAIMED) {
      throw ErrorCode.REQUEST_CLOSED.because(describe(request) + " Its result stands.");
    }
    if (!request.isWith(agent)) {
      throw ErrorCode.CLAIM_LOST.because(
          agent.name()
              + " has no claim on this request; one lasts 30 minutes unless it is renewed. "
              + describe(request)
              + (request.state() == State.OPEN ? " Claim it to go on." : " Stop work on it."));
    }
  }

  private static String describe(StoredRequest request) {
    String holder = request.holderName();
    return switch (request.state()) {
      case OPEN -> "It is open.";
      case CLAIMED -> holder + " holds it.";
      case DONE, FAILED -> holder == null ? "It was given up." : holder + " has finished it.";
      case CANCELLED -> "It was cancelled.";
      case EXPIRED -> "It has expired.";
    };
  }

  private static String shown(String target) {
    return target.startsWith("@") ? "@" + ProjectNames.quoted(target.substring(1)) : target;
  }
}
