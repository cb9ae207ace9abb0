package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Membership;
import dev.rollcall.broker.internal.projects.ledger.Project;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Repository;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the code host again about each member who showed a token, and removes those who fail. */
public final class Rechecks {
  private static final Logger LOG = LoggerFactory.getLogger(Rechecks.class);
  private static final long INTERVAL_MS = 15 * 60_000;
  private static final long RETRY_MS = 5 * 60_000;
  private static final long DOUBT_MS = 24 * 3_600_000L;
  // A token that another broker sealed is left to it for this long.
  private static final long ORPHANED_MS = 3_600_000;
  private static final int AT_ONCE = 16;

  private record Due(String project, Pubkey key, Repository repo, byte[] token) {}

  private final Database database;
  private final Ledger ledger;
  private final CodeHosts hosts;
  private final TokenVault vault;
  private final InstantSource clock;
  private CompletableFuture<?> round = CompletableFuture.completedFuture(true);

  public Rechecks(
      Database database, Ledger ledger, CodeHosts hosts, TokenVault vault, InstantSource clock) {
    this.database = database;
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
    return database
        .read(
            sql ->
                sql.number("SELECT 1 FROM member WHERE check_at <= ? LIMIT 1", clock.millis()) == 1)
        .thenCompose(
            any ->
                any
                    ? ledger.transact(this::takeDue)
                    : CompletableFuture.completedFuture(List.<Due>of()))
        .thenCompose(
            due ->
                CompletableFuture.allOf(
                    due.stream().map(this::check).toArray(CompletableFuture<?>[]::new)));
  }

  void begin(Tx tx, Membership member, Verdict.Known proof, String token) throws SQLException {
    String project = member.project().id();
    Pubkey key = member.member().pubkey();
    tx.projects().bindRepository(member.project(), proof.repoId());
    tx.sql()
        .update(
            "UPDATE member SET account = ?, token_key = ?, token = ?, check_at = ?, doubted_at = NULL WHERE project = ? AND pubkey = ?",
            proof.account().id(),
            vault.keyName(),
            vault.seal(token, project + key),
            tx.now() + INTERVAL_MS,
            project,
            key);
  }

  /** Puts them off first, so that no other broker asks too, and a crash only delays the check. */
  private List<Due> takeDue(Tx tx) throws SQLException {
    List<Due> due =
        tx.sql()
            .list(
                """
        SELECT project, pubkey, repo, token FROM member JOIN project p ON p.id = member.project
        WHERE check_at <= ? AND (token_key = ? OR check_at <= ?) ORDER BY check_at LIMIT ?""",
                row ->
                    new Due(
                        row.getString(1),
                        Pubkey.parse(row.getString(2)),
                        Repository.parse(row.getString(3)),
                        row.getBytes(4)),
                tx.now(),
                vault.keyName(),
                tx.now() - ORPHANED_MS,
                AT_ONCE);
    for (Due one : due) {
      tx.sql()
          .update(
              "UPDATE member SET check_at = ? WHERE project = ? AND pubkey = ?",
              tx.now() + RETRY_MS,
              one.project(),
              one.key());
    }
    return due;
  }

  private CompletableFuture<?> check(Due due) {
    Verdict unreadable =
        new Verdict.Doubt("The broker no longer has the key to your stored token.");
    return vault
        .open(due.token(), due.project() + due.key())
        .map(token -> hosts.check(due.repo(), token))
        .orElse(CompletableFuture.completedFuture(unreadable))
        .thenCompose(verdict -> ledger.transact(tx -> apply(tx, due, verdict)));
  }

  /** Returns false if the member was removed, or brought a new token, while the host was asked. */
  private static boolean apply(Tx tx, Due due, Verdict heard) throws SQLException {
    Long doubtedAt =
        tx.sql()
            .first(
                "SELECT doubted_at FROM member WHERE project = ? AND pubkey = ? AND token = ?",
                row -> row.getLong(1),
                due.project(),
                due.key(),
                due.token())
            .orElse(null);
    if (doubtedAt == null) {
      return false;
    }
    Project project = tx.projects().withId(due.project());
    Membership member = tx.members().withKey(project, due.key()).orElseThrow();
    Verdict verdict = heard.against(project, member.invited());
    String advice = " Join again with a token that has access: your agents and mail are kept.";
    if (verdict instanceof Verdict.Known) {
      tx.sql()
          .update(
              "UPDATE member SET check_at = ?, doubted_at = NULL WHERE project = ? AND pubkey = ?",
              tx.now() + INTERVAL_MS,
              due.project(),
              due.key());
    } else if (verdict instanceof Verdict.Denied denied) {
      tx.members().revoke(member, denied.reason() + advice);
    } else if (verdict instanceof Verdict.Doubt doubt && doubtedAt == 0) {
      tx.sql()
          .update(
              "UPDATE member SET doubted_at = ? WHERE project = ? AND pubkey = ?",
              tx.now(),
              due.project(),
              due.key());
      tx.log(due.project()).ofMember("access_in_doubt", member.member().name(), doubt.reason());
      LOG.warn(
          "The access of {} to {} ends in a day unless it can be checked. {}",
          member.member().name(),
          project.name(),
          doubt.reason());
    } else if (verdict instanceof Verdict.Doubt doubt && tx.now() - doubtedAt >= DOUBT_MS) {
      tx.members()
          .revoke(member, "Your access could not be checked for a day. " + doubt.reason() + advice);
    }
    return true;
  }
}
