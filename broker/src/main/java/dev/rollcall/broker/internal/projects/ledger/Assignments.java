package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Reassignment;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.List;

/** What a request's author does: posting, reassigning and cancelling. Each can be repeated. */
public record Assignments(Tx tx) {
  // Stand for a request's other columns and index entries, and for those of one dependency.
  private static final int ROW_BYTES = 768;
  private static final int DEPENDENCY_BYTES = 256;

  public void post(Actor author, Posting posting, String sig, List<String> uploads)
      throws SQLException {
    StoredProject project = author.project();
    project.requireStorable(posting.text());
    project.requireStorable(sig);
    // A sealed signature is for members alone to check.
    if (!project.isSealed()) {
      posting.verify(sig);
    }
    author.requireNamedBy(tx, posting.project(), posting.from(), posting.pubkey());
    StoredRequest earlier = tx.requests().withId(project.id(), posting.id()).orElse(null);
    if (earlier != null) {
      requireRepetition(earlier, author, posting);
      return;
    }
    requireTimely(posting.expires() > tx.now() && posting.ts() <= tx.now() + Limits.CLOCK_SKEW_MS);
    requireKnown(project, posting.target());
    List<StoredRequest> awaited =
        tx.dependencies().add(project.id(), posting.id(), posting.after()).stream()
            .filter(predecessor -> predecessor.state() != State.DONE)
            .toList();
    insert(author, posting, sig, awaited.isEmpty() ? State.OPEN : State.BLOCKED);
    tx.requestFiles()
        .addToText(
            project,
            posting.id(),
            new RequestFiles.Given(posting.attachments(), uploads),
            posting.pubkey());
    StoredRequest behind =
        awaited.stream().filter(it -> it.state().isFinal()).findFirst().orElse(null);
    if (behind != null) {
      tx.dependencies().tellOfBeingStuck(tx.requests().find(project.id(), posting.id()), behind);
    }
  }

  /** Begins a new attempt, which whoever released the request may take too. */
  public void reassign(Actor actor, StoredRequest request, Reassignment next, String sig)
      throws SQLException {
    actor.requireAuthorOrAdmin(request, "reassign");
    requireSigned(actor, request, next, sig);
    boolean sameTarget = next.target().equals(request.target());
    if (next.attempt() <= request.attempt() && sameTarget) {
      return;
    }
    if (next.attempt() != request.attempt() + 1) {
      throw ErrorCode.REQUEST_CLOSED.because(
          "That attempt is over: the request is at attempt %d, for %s. Look at it, and reassign it again if need be."
              .formatted(request.attempt(), ProjectNames.shown(request.target())));
    }
    if (request.state() == State.DONE
        || request.state() == State.CANCELLED
        || tx.pool().hasLostItsAuthor(request)) {
      throw ErrorCode.REQUEST_CLOSED.because(
          request.describe() + " It cannot be opened again. Post a new one.");
    }
    requireTimely(
        next.expires() > tx.now()
            && next.expires() <= tx.now() + Limits.MAX_TTL_MS + Limits.CLOCK_SKEW_MS);
    requireKnown(actor.project(), next.target());
    int releasers =
        tx.sql.update(
            "DELETE FROM releaser WHERE project = ? AND request = ?",
            request.project(),
            request.id());
    boolean waiting = request.state() == State.OPEN || request.state() == State.BLOCKED;
    if (!waiting || !sameTarget || releasers > 0 || isReassignedByAnother(request, next)) {
      long seq = beginAttempt(actor, request, next, sig);
      tellOthers(actor, request, seq, "request_reassigned", Wake.MAIL);
    }
  }

  public void cancel(Actor actor, StoredRequest request) throws SQLException {
    actor.requireAuthorOrAdmin(request, "cancel");
    if (request.state() == State.CANCELLED) {
      return;
    }
    if (request.state().isFinal()) {
      throw ErrorCode.REQUEST_CLOSED.because(request.describe() + " There is nothing to cancel.");
    }
    long seq = tx.pool().finish(request, State.CANCELLED, null, actor.name());
    tellOthers(actor, request, seq, "request_cancelled", Wake.RESULT);
  }

  private void insert(Actor author, Posting posting, String sig, State state) throws SQLException {
    String project = author.project().id();
    byte[] body = posting.text().getBytes(UTF_8);
    long bytes = body.length + ROW_BYTES + (long) posting.after().size() * DEPENDENCY_BYTES;
    long seq =
        tx.log(project).ofRequest("request_posted", author.name(), posting.id(), posting.target());
    tx.sql.send(
        """
        INSERT INTO request (project, id, seq, opened_seq, state, due, target, author, author_name,
          ts, expires, open_until, member, pubkey, sig, bytes, body, predecessors, priority)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        project,
        posting.id(),
        seq,
        seq,
        Tables.word(state),
        due(state, posting.expires()),
        posting.target(),
        author.mailbox(),
        author.name(),
        posting.ts(),
        posting.expires(),
        posting.expires(),
        author.identity(),
        posting.pubkey(),
        sig,
        bytes,
        body,
        String.join(" ", posting.after()),
        Requests.rankOf(posting.priority()));
    // Once it is stored, so that its own inputs do not give way to it.
    tx.quota().take(project, bytes);
    if (state == State.OPEN) {
      tx.notices().offer(project, posting.target(), seq, author.mailbox());
    }
  }

  private long beginAttempt(Actor actor, StoredRequest request, Reassignment next, String sig)
      throws SQLException {
    tx.reservations().endUnder(request, false);
    State state = tx.dependencies().blocks(request) ? State.BLOCKED : State.OPEN;
    long seq =
        tx.log(request.project())
            .ofRequest("request_reassigned", actor.name(), request.id(), next.target());
    dropResult(request);
    tx.sql.send(
        """
        UPDATE request SET first_target = coalesce(first_target, target), first_expires = coalesce(first_expires, expires),
          holder = NULL, holder_name = NULL, state = ?, due = ?, opened_seq = ?, attempt = ?, target = ?,
          expires = ?, open_until = ?, reassigned_by = ?, reassigned_sig = ?
        WHERE project = ? AND id = ?""",
        Tables.word(state),
        due(state, next.expires()),
        seq,
        next.attempt(),
        next.target(),
        next.expires(),
        next.expires(),
        next.pubkey(),
        sig,
        request.project(),
        request.id());
    tx.notices().withdrawEndOf(request);
    if (state == State.OPEN) {
      tx.notices().offer(request.project(), next.target(), seq, request.author());
    }
    return seq;
  }

  /**
   * Such an attempt can be claimed only while its signer is an admin, so it is worth signing anew.
   */
  private boolean isReassignedByAnother(StoredRequest request, Reassignment next)
      throws SQLException {
    return !tx.requests()
        .where(
            "project = ? AND id = ? AND reassigned_by != ?",
            request.project(),
            request.id(),
            next.pubkey())
        .isEmpty();
  }

  /** Tells the holder and the author, but not whichever of them did it. */
  private void tellOthers(Actor actor, StoredRequest request, long seq, String type, Wake forAuthor)
      throws SQLException {
    String holder = request.state() == State.CLAIMED ? request.holder() : null;
    if (holder != null && !holder.equals(actor.mailbox())) {
      tx.notices().tellOf(request, holder, seq, type, Wake.MAIL, actor.name());
    }
    if (!request.author().equals(actor.mailbox()) && !request.author().equals(holder)) {
      tx.notices().tellOf(request, request.author(), seq, type, forAuthor, actor.name());
    }
  }

  private void dropResult(StoredRequest request) throws SQLException {
    long freed =
        tx.sql.number(
            "SELECT coalesce(length(result), 0) + coalesce(length(result_attachments), 0) FROM request WHERE project = ? AND id = ?",
            request.project(),
            request.id());
    tx.requests()
        .set(
            request,
            "result = NULL, result_by = NULL, result_sig = NULL, result_attachments = NULL, bytes = bytes - ?",
            freed);
    tx.quota().count(request.project(), -freed);
    tx.requestFiles().releaseResult(request);
  }

  private long due(State state, long expires) {
    return state == State.BLOCKED ? tx.now() + ProjectLimits.BLOCKED_MS : expires;
  }

  private void requireSigned(Actor actor, StoredRequest request, Reassignment next, String sig)
      throws SQLException {
    StoredProject project = actor.project();
    project.requireStorable(sig);
    if (!tx.identityOf(next.pubkey()).equals(actor.identity())) {
      throw ErrorCode.WRONG_KEY.because(
          "A reassignment is signed by a device of whoever makes it.");
    }
    if (!project.isSealed()) {
      next.verify(sig);
      WorkRequest whole = tx.requests().whole(project.id(), request.id());
      if (!whole.posting(project.name()).hash().equals(next.request())) {
        throw ErrorCode.BAD_SIGNATURE.because("That reassignment was signed for another request.");
      }
    }
  }

  private void requireKnown(StoredProject project, String target) throws SQLException {
    String agent = ProjectNames.agentIn(target).orElse(null);
    if (agent != null) {
      if (!target.equals(project.name() + "/" + agent)) {
        throw ErrorCode.UNKNOWN_AGENT.because(
            target + " is no agent of " + project.name() + ", and a request stays in its project.");
      }
      tx.agents().named(project, agent);
    } else if (target.startsWith("@")
        && tx.members()
            .withName(project, target.substring(1))
            .filter(StoredMember::isCurrent)
            .isEmpty()) {
      throw Memberships.unknown(project, target.substring(1));
    }
  }

  private void requireRepetition(StoredRequest earlier, Actor author, Posting posting)
      throws SQLException {
    WorkRequest whole = tx.requests().whole(earlier.project(), earlier.id());
    // Sealing a text twice gives different bytes, so there the client compares.
    boolean sameText = author.project().isSealed() || whole.text().equals(posting.text());
    Posting first = whole.posting(posting.project());
    if (!earlier.author().equals(author.mailbox())
        || !sameText
        || !first.target().equals(posting.target())
        || !first.after().equals(posting.after())
        || first.priority() != posting.priority()) {
      throw ErrorCode.NAME_TAKEN.because(
          "Another request already has the id " + posting.id() + ". Give each its own.");
    }
  }

  private static void requireTimely(boolean timely) {
    if (!timely) {
      throw ErrorCode.CLOCK_SKEW.because(
          "By the broker's clock this request has already expired, or is from the future. Check this machine's clock.");
    }
  }
}
