package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The rules of pooled work. Each call can be repeated without harm. A request's {@code due} is when
 * time next changes it: an open one expires, a claim lapses, a finished one is forgotten.
 */
public record Pool(Tx tx) {
  // Stands for a request's other columns and its index entries.
  private static final int ROW_BYTES = 768;

  public void post(Agent author, Posting posting, String sig) throws SQLException {
    Project project = tx.projects().withId(author.project());
    if (!posting.project().equals(project.name())
        || !posting.from().equals(author.name())
        || !posting.pubkey().equals(author.owner())) {
      throw ErrorCode.WRONG_KEY.because(
          "A request names the project, the agent and the key of the handle that posts it.");
    }
    Job earlier = tx.requests().withId(project.id(), posting.id()).orElse(null);
    if (earlier != null) {
      requireRepetition(earlier, author, posting);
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
            .filter(Membership::isCurrent)
            .isEmpty()) {
      throw Members.unknown(project, target.substring(1));
    }
    byte[] body = posting.text().getBytes(UTF_8);
    tx.room().take(project.id(), body.length + ROW_BYTES);
    long seq =
        tx.log(project.id()).ofRequest("request_posted", author.name(), posting.id(), target);
    tx.sql()
        .update(
            "INSERT INTO request VALUES (?, ?, ?, ?, 'open', ?, ?, ?, ?, NULL, NULL, ?, ?, ?, ?, ?, ?, NULL)",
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
            posting.pubkey(),
            sig,
            body.length + ROW_BYTES,
            body);
    tx.notices().offer(project.id(), target, seq, author.mailbox());
  }

  public void claim(Agent agent, Job job) throws SQLException {
    if (job.isWith(agent) && job.state() == State.CLAIMED) {
      return;
    }
    if (!agent.targets().contains(job.request().target())) {
      throw ErrorCode.NOT_ELIGIBLE.because(
          "This request is for "
              + job.request().target()
              + ", and "
              + agent.name()
              + " answers to "
              + String.join(", ", agent.targets())
              + ". Leave it to others, or join again with that capability.");
    }
    if (job.state() != State.OPEN) {
      ErrorCode code =
          job.holder() == null || job.isWith(agent)
              ? ErrorCode.REQUEST_CLOSED
              : ErrorCode.ALREADY_CLAIMED;
      throw code.because(describe(job) + " Take another.");
    }
    move(job, State.CLAIMED, agent, tx.now() + ProjectLimits.CLAIM_MS);
    tx.log(job.project()).ofRequest("request_claimed", agent.name(), job.id(), null);
    noteWork(agent);
  }

  public void renew(Agent agent, Job job) throws SQLException {
    requireClaim(agent, job);
    move(job, State.CLAIMED, agent, tx.now() + ProjectLimits.CLAIM_MS);
  }

  public void renewAllOf(Agent agent) throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET due = ? WHERE state = 'claimed' AND holder = ?",
            tx.now() + ProjectLimits.CLAIM_MS,
            agent.mailbox());
  }

  public void release(Agent agent, Job job) throws SQLException {
    requireClaim(agent, job);
    reopen(job, "request_released");
  }

  /**
   * @param outcome done or failed
   */
  public void complete(Agent agent, Job job, State outcome, @Nullable String result)
      throws SQLException {
    if (job.isWith(agent)
        && job.state() == outcome
        && Objects.equals(job.request().result(), result)) {
      return;
    }
    requireClaim(agent, job);
    if (result != null) {
      byte[] body = result.getBytes(UTF_8);
      tx.room().take(job.project(), body.length);
      tx.sql()
          .update(
              "UPDATE request SET result = ?, bytes = bytes + ? WHERE project = ? AND id = ?",
              body,
              body.length,
              job.project(),
              job.id());
    }
    long seq = finish(job, outcome, agent, agent.name());
    tx.notices().tellOf(job, job.author(), seq, "request_" + outcome, Wake.RESULT, agent.name());
    noteWork(agent);
  }

  public void cancel(Agent agent, Job job) throws SQLException {
    if (!job.author().equals(agent.mailbox())) {
      tx.members().ownerOf(agent).requireAdmin("cancel another agent's request");
    }
    if (job.state() == State.CANCELLED) {
      return;
    }
    if (job.state().isFinal()) {
      throw ErrorCode.REQUEST_CLOSED.because(describe(job) + " There is nothing to cancel.");
    }
    long seq = finish(job, State.CANCELLED, null, agent.name());
    if (job.holder() != null && !job.isWith(agent)) {
      tx.notices().tellOf(job, job.holder(), seq, "request_cancelled", Wake.MAIL, agent.name());
    }
    if (!job.author().equals(agent.mailbox()) && !job.author().equals(job.holder())) {
      tx.notices().tellOf(job, job.author(), seq, "request_cancelled", Wake.RESULT, agent.name());
    }
  }

  void takeBackFrom(Agent agent) throws SQLException {
    tx.requests()
        .drain(
            job -> reopen(job, "request_released"),
            "state = 'claimed' AND holder = ?",
            agent.mailbox());
  }

  boolean anyOverdue() throws SQLException {
    return tx.sql().number("SELECT 1 FROM request WHERE due <= ? LIMIT 1", tx.now()) == 1;
  }

  void settleOverdue() throws SQLException {
    tx.requests()
        .drain(
            job -> {
              switch (job.state()) {
                case OPEN -> expire(job);
                case CLAIMED -> reopen(job, "claim_lapsed");
                default -> tx.room().forget(job);
              }
            },
            "due <= ? ORDER BY due",
            tx.now());
  }

  private void reopen(Job job, String event) throws SQLException {
    long seq =
        tx.log(job.project())
            .ofRequest(event, job.request().holder(), job.id(), job.request().target());
    if (job.request().expires() <= tx.now()) {
      expire(job);
      return;
    }
    move(job, State.OPEN, null, job.request().expires());
    tx.sql()
        .update(
            "UPDATE request SET opened_seq = ? WHERE project = ? AND id = ?",
            seq,
            job.project(),
            job.id());
    tx.notices().offer(job.project(), job.request().target(), seq, job.author());
  }

  private void expire(Job job) throws SQLException {
    long seq = finish(job, State.EXPIRED, null, job.request().from());
    tx.notices().tellOf(job, job.author(), seq, "request_expired", Wake.RESULT, null);
  }

  private long finish(Job job, State end, @Nullable Agent holder, String actor)
      throws SQLException {
    move(job, end, holder, tx.now() + ProjectLimits.FINISHED_KEPT_MS);
    return tx.log(job.project()).ofRequest("request_" + end, actor, job.id(), null);
  }

  private void move(Job job, State state, @Nullable Agent holder, long due) throws SQLException {
    tx.sql()
        .update(
            "UPDATE request SET state = ?, holder = ?, holder_name = ?, due = ? WHERE project = ? AND id = ?",
            Tables.word(state),
            holder == null ? null : holder.mailbox(),
            holder == null ? null : holder.name(),
            due,
            job.project(),
            job.id());
  }

  private void noteWork(Agent agent) throws SQLException {
    tx.sql().update("UPDATE agent SET worked_at = ? WHERE mailbox = ?", tx.now(), agent.mailbox());
  }

  private static void requireRepetition(Job earlier, Agent author, Posting posting) {
    WorkRequest request = earlier.request();
    if (!earlier.author().equals(author.mailbox())
        || !request.target().equals(posting.target())
        || !request.text().equals(posting.text())) {
      throw ErrorCode.NAME_TAKEN.because(
          "Another request already has the id " + posting.id() + ". Give each its own.");
    }
  }

  private static void requireClaim(Agent agent, Job job) {
    if (job.isWith(agent) && job.state() != State.CLAIMED) {
      throw ErrorCode.REQUEST_CLOSED.because(describe(job) + " Its result stands.");
    }
    if (!job.isWith(agent)) {
      throw ErrorCode.CLAIM_LOST.because(
          agent.name()
              + " has no claim on this request; one lasts 30 minutes unless it is renewed. "
              + describe(job)
              + (job.state() == State.OPEN ? " Claim it to go on." : " Stop work on it."));
    }
  }

  private static String describe(Job job) {
    String holder = job.request().holder();
    return switch (job.state()) {
      case OPEN -> "It is open.";
      case CLAIMED -> holder + " holds it.";
      case DONE, FAILED -> holder + " has finished it.";
      case CANCELLED -> "It was cancelled.";
      case EXPIRED -> "It has expired.";
    };
  }
}
