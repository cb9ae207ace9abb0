package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Repository;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which project a joining key gets into, asking the code host if it brought a token. */
public final class RepositoryAccess {
  /**
   * A key that names a project or, in a checkout, only its repository.
   *
   * @param accepted if given, the ids of the only projects that an invite alone leads it to
   */
  public record Joiner(
      Pubkey key,
      @Nullable String project,
      @Nullable Repository repo,
      @Nullable String token,
      @Nullable Set<String> accepted) {
    /** An admin can invite any key, so an invite is no consent. */
    boolean hasChosen(StoredMember member) {
      StoredProject project = member.project();
      return accepted == null
          || !member.invited()
          || project.creator().equals(key)
          || accepted.contains(project.id());
    }

    @Override
    public String toString() {
      return key.abbreviated();
    }
  }

  /** What the code host said of the repository that it was asked about. */
  private record Answer(Repository asked, Verdict verdict) {
    long repoId() {
      return verdict instanceof Verdict.Known known ? known.repoId() : 0;
    }
  }

  private final Ledger ledger;
  private final CodeHosts hosts;
  private final Rechecks rechecks;
  private final InstantSource clock;

  public RepositoryAccess(Ledger ledger, CodeHosts hosts, Rechecks rechecks, InstantSource clock) {
    this.ledger = ledger;
    this.hosts = hosts;
    this.rechecks = rechecks;
    this.clock = clock;
  }

  /** Runs work as the member that the joiner is, or hereby becomes. */
  public <T> CompletableFuture<T> enter(Joiner joiner, Ledger.MemberWork<T> work) {
    String lookup =
        joiner.repo() == null ? Objects.requireNonNull(joiner.project()) : joiner.repo().toString();
    return ask(joiner)
        .thenCompose(
            answer ->
                ledger.transact(
                    lookup, tx -> work.run(tx, admit(tx, joiner, answer.orElse(null)))));
  }

  /** The repository that an admin names for a project. A token proves access, and is not kept. */
  public CompletableFuture<StoredProject.Repo> describe(Repository given, @Nullable String token) {
    Repository repo = hosts.require(given);
    if (token == null) {
      return CompletableFuture.completedFuture(new StoredProject.Repo(repo, 0, false));
    }
    return hosts
        .check(repo, 0, token, clock.millis())
        .thenApply(
            verdict -> {
              if (verdict instanceof Verdict.Known known
                  && known.level().reaches(AccessLevel.READ)) {
                return new StoredProject.Repo(known.repo(), known.repoId(), true);
              }
              throw Objects.requireNonNull(
                  (verdict instanceof Verdict.Known ? Verdict.unseen(repo) : verdict).refusal());
            });
  }

  private CompletableFuture<Optional<Answer>> ask(Joiner joiner) {
    String token = joiner.token();
    if (token == null) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    if (joiner.repo() != null) {
      return ask(joiner.repo(), 0, token);
    }
    return ledger
        .read(
            tx ->
                tx.projects()
                    .named(Objects.requireNonNull(joiner.project()))
                    .map(StoredProject::repo))
        .thenCompose(
            repo ->
                repo.map(its -> ask(its.url(), its.id(), token))
                    .orElse(CompletableFuture.completedFuture(Optional.empty())));
  }

  private CompletableFuture<Optional<Answer>> ask(Repository repo, long repoId, String token) {
    return hosts
        .check(repo, repoId, token, clock.millis())
        .thenApply(verdict -> Optional.of(new Answer(repo, verdict)));
  }

  private StoredMember admit(Tx tx, Joiner joiner, @Nullable Answer answer) throws SQLException {
    List<StoredMember> own = new ArrayList<>();
    List<StoredProject> open = new ArrayList<>();
    RollcallException refusal =
        joiner.repo() != null && answer != null ? answer.verdict().refusal() : null;
    for (StoredProject project : candidates(tx, joiner, answer)) {
      StoredMember known = tx.members().withKey(project, joiner.key()).orElse(null);
      Verdict judged = judge(answer, project, known != null && known.invited());
      if (known != null && known.isCurrent()) {
        if (judged instanceof Verdict.Known || joiner.hasChosen(known)) {
          own.add(known);
        } else {
          refusal = notChosen(joiner);
        }
      } else if (judged instanceof Verdict.Known proof
          && !tx.members().isBarred(project, joiner.key(), proof.account().id())) {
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
    // An admin can invite any key, so a membership gives no precedence.
    requireOne(Stream.concat(own.stream().map(StoredMember::project), open.stream()).toList());
    StoredMember member;
    if (!own.isEmpty()) {
      member = own.get(0);
    } else if (!open.isEmpty()
        && answer != null
        && answer.verdict() instanceof Verdict.Known proof) {
      member = tx.members().admitByRepository(open.get(0), joiner.key(), proof.account().login());
    } else {
      throw refusal != null ? refusal : unknown(joiner);
    }
    keepToken(tx, member, judge(answer, member.project(), member.invited()), joiner);
    return member;
  }

  /** Null if the answer is about another repository than the project's. */
  private @Nullable Verdict judge(@Nullable Answer answer, StoredProject project, boolean invited) {
    StoredProject.Repo repo = project.repo();
    if (answer == null || repo == null) {
      return null;
    }
    boolean renamed =
        repo.id() != 0
            && repo.id() == answer.repoId()
            && repo.url().host().equals(answer.asked().host());
    return renamed || hosts.spellings(answer.asked()).contains(repo.url())
        ? answer.verdict().against(project, invited)
        : null;
  }

  /** A member's new token takes the old one's place if it holds. An invited one needs none. */
  private void keepToken(Tx tx, StoredMember member, @Nullable Verdict judged, Joiner joiner)
      throws SQLException {
    if (judged instanceof Verdict.Known proof) {
      rechecks.begin(tx, member, proof, Objects.requireNonNull(joiner.token()));
      if (member.isAdmin()) {
        tx.projects().noteProof(member.project());
      }
    } else if (judged instanceof Verdict.Denied && !member.invited()) {
      throw Objects.requireNonNull(judged.refusal());
    }
  }

  private List<StoredProject> candidates(Tx tx, Joiner joiner, @Nullable Answer answer)
      throws SQLException {
    return joiner.repo() != null
        ? tx.projects()
            .foundBy(
                hosts.spellings(joiner.repo()), answer == null ? 0 : answer.repoId(), joiner.key())
        : tx.projects().named(Objects.requireNonNull(joiner.project())).stream().toList();
  }

  private static void requireOne(List<StoredProject> projects) {
    if (projects.size() > 1) {
      List<String> names = projects.stream().map(StoredProject::name).toList();
      throw ErrorCode.AMBIGUOUS_PROJECT
          .because(
              "Several projects use this repository. Name one: " + String.join(", ", names) + ".")
          .with("candidates", names);
    }
  }

  /** Leaves its name out, or a model would join it by that. */
  private static RollcallException notChosen(Joiner joiner) {
    return ErrorCode.UNKNOWN_PROJECT
        .because(
            "Someone invited you to a project for "
                + joiner.repo()
                + ", which this home has never named. A person should look at `rollcall project list`, and join it by name once.")
        .with(Joined.NOT_ACCEPTED, true);
  }

  /** Depends on nothing but the request, so that it tells a stranger nothing. */
  private static RollcallException unknown(Joiner joiner) {
    String wanted = joiner.repo() != null ? "for " + joiner.repo() : "named " + joiner.project();
    String advice =
        joiner.token() == null
            ? " If it admits by repository, set ROLLCALL_REPO_TOKEN to your token for the code host."
            : joiner.repo() != null
                ? " It may need more access than your token has."
                : " If it admits by repository, your token or the code host may be at fault: `rollcall join` without the project's name, in a checkout, says which.";
    return ErrorCode.UNKNOWN_PROJECT.because(
        "No project "
            + wanted
            + " is open to you on this broker. An admin can invite you."
            + advice
            + (joiner.repo() == null
                ? ""
                : " A project is found by its repository once an admin has shown a token for it. Until then, name the project."));
  }
}
