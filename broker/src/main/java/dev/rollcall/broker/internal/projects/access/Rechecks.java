package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Repository;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the code host again about each member who showed a token. Hosts have denied access falsely
 * for over an hour, so one who fails is first suspended, which a good answer undoes.
 */
public final class Rechecks {
  private static final Logger LOG = LoggerFactory.getLogger(Rechecks.class);
  private static final long INTERVAL_MS = 15 * 60_000;
  private static final long RETRY_MS = 5 * 60_000;
  private static final long AFTER_DENIAL_MS = 60_000;
  private static final int DENIALS_TO_SUSPEND = 3;
  private static final int OUTAGES_TO_REPORT = 3;
  private static final long DAY_MS = 24 * 3_600_000L;
  private static final String ADVICE =
      " Join again with a token that has access: your agents and mail are kept.";

  // A token that another broker sealed is left to it for this long.
  private static final long ORPHANED_MS = 3_600_000;
  private static final int AT_ONCE = 16;

  private record Due(String project, Pubkey key, Repository repo, long repoId, byte[] token) {}

  /** What was heard since the last good answer. Times that never came are 0. */
  private record Failures(int denials, int outages, long doubtedAt) {
    static final Failures NONE = new Failures(0, 0, 0);
  }

  private final Ledger ledger;
  private final CodeHosts hosts;
  private final TokenVault vault;
  private final InstantSource clock;
  private CompletableFuture<?> round = CompletableFuture.completedFuture(true);

  public Rechecks(Ledger ledger, CodeHosts hosts, TokenVault vault, InstantSource clock) {

    this.ledger = ledger;
    this.hosts = hosts;
    this.vault = vault;
    this.clock = clock;
  }

  /** Checks some of those that are due, after any round under way, and stores the verdicts. */
  public synchronized CompletableFuture<?> runDue() {
    round = round.handle((done, failure) -> true).thenCompose(over -> nextRound());
    return round;
  }

  private CompletableFuture<?> nextRound() {
    return ledger
        .read(
            tx -> tx.sql.number("SELECT 1 FROM member WHERE check_at <= ? LIMIT 1", tx.now()) == 1)
        .thenCompose(
            any ->
                any
                    ? ledger.transactUnder("rechecks", this::takeDue)
                    : CompletableFuture.completedFuture(List.<Due>of()))
        .thenCompose(
            due ->
                CompletableFuture.allOf(
                    due.stream().map(this::check).toArray(CompletableFuture<?>[]::new)));
  }

  void begin(Tx tx, StoredMember member, Verdict.Known proof, String token) throws SQLException {
    tx.projects().follow(member.project(), proof.repo(), proof.repoId());
    byte[] sealed = vault.seal(token, member.project().id() + member.member().pubkey());
    tx.members()
        .set(
            member,
            "account = ?, token_key = ?, token = ?",
            proof.account().id(),
            vault.keyName(),
            sealed);
    schedule(tx, member, INTERVAL_MS, Failures.NONE);
  }

  /** Puts them off first, so that no other broker asks too, and a crash only delays the check. */
  private List<Due> takeDue(Tx tx) throws SQLException {
    List<Due> due =
        tx.sql.list(
            """
        SELECT project, pubkey, repo, repo_id, token FROM member JOIN project p ON p.id = member.project
        WHERE check_at <= ? AND (token_key = ? OR check_at <= ?) ORDER BY check_at LIMIT ?""",
            row ->
                new Due(
                    row.getString("project"),
                    Pubkey.parse(row.getString("pubkey")),
                    Repository.parse(row.getString("repo")),
                    row.getLong("repo_id"),
                    row.getBytes("token")),
            tx.now(),
            vault.keyName(),
            tx.now() - ORPHANED_MS,
            AT_ONCE);
    for (Due one : due) {
      tx.sql.send(
          "UPDATE member SET check_at = ? WHERE project = ? AND pubkey = ? AND check_at IS NOT NULL",
          tx.now() + RETRY_MS,
          one.project(),
          one.key());
    }
    return due;
  }

  private CompletableFuture<?> check(Due due) {
    Verdict unreadable =
        new Verdict.Doubt("The broker no longer has the key to your stored token.", 0);
    return vault
        .open(due.token(), due.project() + due.key())
        .map(token -> hosts.check(due.repo(), due.repoId(), token, clock.millis()))
        .orElse(CompletableFuture.completedFuture(unreadable))
        .thenCompose(verdict -> ledger.transactIn(due.project(), tx -> apply(tx, due, verdict)));
  }

  /**
   * Returns false if the member, their token or the repository changed while the host was asked.
   */
  private static boolean apply(Tx tx, Due due, Verdict heard) throws SQLException {
    Failures before =
        tx.sql
            .first(
                """
   SELECT denials, outages, doubted_at FROM member JOIN project p ON p.id = member.project
   WHERE project = ? AND pubkey = ? AND token = ? AND repo = ?""",
                row ->
                    new Failures(
                        row.getInt("denials"), row.getInt("outages"), row.getLong("doubted_at")),
                due.project(),
                due.key(),
                due.token(),
                due.repo().toString())
            .orElse(null);
    if (before == null) {
      return false;
    }
    StoredProject project = tx.projects().withId(due.project());
    StoredMember member = tx.members().withKey(project, due.key()).orElseThrow();
    Verdict verdict = heard.against(project, member.invited());
    if (verdict instanceof Verdict.Known proof) {
      tx.projects().follow(project, proof.repo(), proof.repoId());
      tx.members().reinstate(member);
      schedule(tx, member, INTERVAL_MS, Failures.NONE);
    } else if (member.isSuspended() && tx.now() - member.suspendedAt() >= DAY_MS) {
      tx.members().revoke(member, Objects.requireNonNull(member.removed()));
    } else if (verdict instanceof Verdict.Denied denied) {
      deny(tx, member, denied, before);
    } else if (verdict instanceof Verdict.Outage outage) {
      noteOutage(tx, member, outage, before);
    } else if (verdict instanceof Verdict.Doubt doubt) {
      doubt(tx, member, doubt, before);
    } else if (verdict instanceof Verdict.Unasked unasked) {
      doubt(tx, member, new Verdict.Doubt(unasked.reason(), 0), before);
    }
    return true;
  }

  private static void deny(Tx tx, StoredMember member, Verdict.Denied denied, Failures before)
      throws SQLException {
    int denials = before.denials() + 1;
    boolean enough = denials >= DENIALS_TO_SUSPEND;
    if (enough) {
      tx.members().suspend(member, denied.reason() + ADVICE);
    }
    schedule(
        tx,
        member,
        enough ? RETRY_MS : AFTER_DENIAL_MS,
        new Failures(denials, 0, before.doubtedAt()));
  }

  private static void noteOutage(Tx tx, StoredMember member, Verdict.Outage outage, Failures before)
      throws SQLException {
    int outages = before.outages() + 1;
    if (outages == OUTAGES_TO_REPORT) {
      tx.log(member.project().id())
          .ofMember("access_unchecked", member.member().name(), outage.reason());
    }
    schedule(
        tx,
        member,
        Math.max(RETRY_MS, outage.retryMs()),
        new Failures(before.denials(), outages, before.doubtedAt()));
  }

  private static void doubt(Tx tx, StoredMember member, Verdict.Doubt doubt, Failures before)
      throws SQLException {
    long since = before.doubtedAt() == 0 ? tx.now() : before.doubtedAt();
    if (before.doubtedAt() == 0) {
      tx.log(member.project().id())
          .ofMember("access_in_doubt", member.member().name(), doubt.reason());
      LOG.warn(
          "The access of {} to {} ends in a day unless it can be checked. {}",
          member.quotedName(),
          member.project().name(),
          doubt.reason());
    } else if (tx.now() - since >= DAY_MS) {
      tx.members()
          .suspend(
              member, "Your access could not be checked for a day. " + doubt.reason() + ADVICE);
    }
    schedule(
        tx, member, Math.max(RETRY_MS, doubt.retryMs()), new Failures(before.denials(), 0, since));
  }

  private static void schedule(Tx tx, StoredMember member, long inMs, Failures failures)
      throws SQLException {
    tx.members()
        .set(
            member,
            "check_at = ?, denials = ?, outages = ?, doubted_at = ?",
            tx.now() + inMs,
            failures.denials(),
            failures.outages(),
            failures.doubtedAt());
  }
}
