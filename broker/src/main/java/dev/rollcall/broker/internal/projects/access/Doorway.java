package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Membership;
import dev.rollcall.broker.internal.projects.ledger.Project;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Repository;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which project a joining key gets into, asking the code host if it brought a token. */
public record Doorway(Ledger ledger, CodeHosts hosts, Rechecks rechecks) {
  /** A key that names a project or, in a checkout, only its repository. */
  public record Visitor(
      Pubkey key, @Nullable String project, @Nullable Repository repo, @Nullable String token) {
    @Override
    public String toString() {
      return key.abbreviated();
    }
  }

  /** Runs work as the member that the visitor is, or hereby becomes. */
  public <T> CompletableFuture<T> enter(Visitor visitor, Ledger.MemberWork<T> work) {
    String token = visitor.token();
    if (token == null) {
      return ledger.transact(tx -> work.run(tx, admit(tx, visitor, null, null)));
    }
    return ledger
        .transact(
            tx ->
                visitor.repo() != null
                    ? Optional.of(visitor.repo())
                    : candidates(tx, visitor).stream().findFirst().map(Project::repo))
        .thenCompose(
            repo ->
                repo.isEmpty()
                    ? ledger.transact(tx -> work.run(tx, admit(tx, visitor, null, null)))
                    : hosts
                        .check(repo.get(), token)
                        .thenCompose(
                            verdict ->
                                ledger.transact(
                                    tx -> work.run(tx, admit(tx, visitor, repo.get(), verdict)))));
  }

  private Membership admit(
      Tx tx, Visitor visitor, @Nullable Repository checked, @Nullable Verdict verdict)
      throws SQLException {
    List<Membership> own = new ArrayList<>();
    List<Project> open = new ArrayList<>();
    RollcallException refusal =
        visitor.repo() != null && verdict != null ? verdict.refusal() : null;
    for (Project project : candidates(tx, visitor)) {
      Membership known = tx.members().withKey(project, visitor.key()).orElse(null);
      Verdict judged =
          verdict == null || !Objects.equals(project.repo(), checked)
              ? null
              : verdict.against(project, known != null && known.invited());
      if (known != null && known.isCurrent()) {
        own.add(known);
        refresh(tx, known, judged, visitor);
      } else if (judged instanceof Verdict.Known proof
          && !tx.members().isBarred(project, visitor.key(), proof.account().id())) {
        open.add(project);
      } else if (known != null) {
        RollcallException now = judged == null ? null : judged.refusal();
        refusal =
            now == null
                ? known.revocation()
                : ErrorCode.ACCESS_REVOKED.because(
                    known.revocation().getMessage() + " This token fails too: " + now.getMessage());
      }
    }
    // Anyone can name a repository and invite a key, so a membership gives no precedence.
    requireOne(Stream.concat(own.stream().map(Membership::project), open.stream()).toList());
    if (!own.isEmpty()) {
      return own.get(0);
    }
    if (open.isEmpty() || !(verdict instanceof Verdict.Known proof)) {
      throw refusal != null ? refusal : unknown(visitor);
    }
    Membership admitted =
        tx.members().admitByRepository(open.get(0), visitor.key(), proof.account().login());
    refresh(tx, admitted, proof, visitor);
    return admitted;
  }

  /** A member's new token takes the old one's place if it holds. An invited one needs none. */
  private void refresh(Tx tx, Membership member, @Nullable Verdict judged, Visitor visitor)
      throws SQLException {
    if (judged instanceof Verdict.Known proof) {
      rechecks.begin(tx, member, proof, Objects.requireNonNull(visitor.token()));
    } else if (judged instanceof Verdict.Denied && !member.invited()) {
      throw Objects.requireNonNull(judged.refusal());
    }
  }

  private static List<Project> candidates(Tx tx, Visitor visitor) throws SQLException {
    return visitor.repo() != null
        ? tx.projects().of(visitor.repo())
        : tx.projects().named(Objects.requireNonNull(visitor.project())).stream().toList();
  }

  private static void requireOne(List<Project> projects) {
    if (projects.size() > 1) {
      List<String> names = projects.stream().map(Project::name).toList();
      throw ErrorCode.AMBIGUOUS_PROJECT
          .because(
              "Several projects use this repository. Name one: " + String.join(", ", names) + ".")
          .with("candidates", names);
    }
  }

  /** Depends on nothing but the request, so that it tells a stranger nothing. */
  private static RollcallException unknown(Visitor visitor) {
    String wanted = visitor.repo() != null ? "for " + visitor.repo() : "named " + visitor.project();
    String advice =
        visitor.token() == null
            ? " If it admits by repository, set ROLLCALL_REPO_TOKEN to your token for the code host."
            : visitor.repo() != null
                ? " It may need more access than your token has."
                : " If it admits by repository, your token or the code host may be at fault: `rollcall join` without the project's name, in a checkout, says which.";
    return ErrorCode.UNKNOWN_PROJECT.because(
        "No project "
            + wanted
            + " is open to you on this broker. An admin can invite you."
            + advice);
  }
}
