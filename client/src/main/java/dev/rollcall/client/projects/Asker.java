package dev.rollcall.client.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.session.OpenSession;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Asks a question, and blocks for its answer. Each question has a session of its own that is never
 * listed, so any number may be out at once. Safe for many threads.
 *
 * <pre>{@code
 * Answer answer = new Asker(Rollcall::builder).ask(Question.of("cap:review", "Is main green?"));
 * }</pre>
 */
public final class Asker {
  // How soon what no signal tells of is noticed: the time, or what another process stored.
  private static final long LOOK_MS = 500;

  private final Supplier<RollcallBuilder> settings;

  /**
   * @param settings gives a new builder for each question
   */
  public Asker(Supplier<RollcallBuilder> settings) {
    this.settings = settings;
  }

  /**
   * Fails with {@code ASK_FAILED} if the question is rejected or its request fails, and with {@code
   * ASK_TIMED_OUT} once it has withdrawn a question that nobody answered in time.
   */
  public Answer ask(Question question) throws InterruptedException {
    return ask(question, new CompletableFuture<>());
  }

  /**
   * @param stop when it completes, the question is withdrawn, and this fails with {@code CLOSED}
   */
  public Answer ask(Question question, CompletableFuture<?> stop) throws InterruptedException {
    Semaphore news = new Semaphore(0);
    stop.thenRun(news::release);
    try (Rollcall session = settings.get().session("ask-" + Hex.random(8)).open()) {
      return ask(session, question, news, stop);
    }
  }

  private Answer ask(Rollcall session, Question question, Semaphore news, CompletableFuture<?> stop)
      throws InterruptedException {
    Self self = OpenSession.projectsOf(session).self();
    long deadline = self.now() + question.timeout().toMillis();
    try (Asked asked = send(session, question, news::release)) {
      try {
        Optional<Answer> answer = asked.look();
        while (answer.isEmpty() && self.now() < deadline && !stop.isDone()) {
          news.tryAcquire(Math.min(LOOK_MS, deadline - self.now()), TimeUnit.MILLISECONDS);
          news.drainPermits();
          answer = asked.look();
        }
        return answer.orElseGet(() -> giveUp(asked, stop.isDone()));
      } catch (RollcallException e) {
        throw e.with("id", asked.id());
      } catch (InterruptedException e) {
        Afterwards.attempt(asked::withdraw);
        throw e;
      }
    }
  }

  private Asked send(Rollcall session, Question question, Runnable news) {
    if (Naming.fold(question.target()).equals(Question.HUMAN)
        && OpenSession.projectsOf(session).home().peers().find(Question.HUMAN).isEmpty()) {
      try (Rollcall caller = settings.get().open()) {
        return new AskedOfPerson(session, caller, question, news);
      }
    }
    if (!question.options().isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because(
          "Only a question to `human` has options. Write them into the text.");
    }
    if (question.isRequest()) {
      return new AskedByRequest(
          session, question.inProject(checkedProject(question.project())), news);
    }
    int slash = question.target().indexOf('/');
    if (slash >= 0) {
      checkedProject(question.target().substring(0, slash));
    }
    return new AskedByMail(session, question, news);
  }

  /** The project named, or else the caller's. Fails if the caller's handle there has ended. */
  private @Nullable String checkedProject(@Nullable String named) {
    try (Rollcall caller = settings.get().open()) {
      Agent agent = Projects.of(caller).agent();
      String joined = agent.joined().map(Joined::project).orElse(null);
      if (joined != null && (named == null || Naming.fold(named).equals(joined))) {
        agent.check();
      }
      return named == null ? joined : named;
    }
  }

  private static Answer giveUp(Asked asked, boolean stopped) {
    String fate = "The question is withdrawn.";
    try {
      Optional<Answer> late = asked.withdraw();
      if (late.isPresent()) {
        return late.get();
      }
    } catch (RollcallException e) {
      if (!e.mayPass()) {
        throw e;
      }
      fate = "It could not be withdrawn, and expires by itself. " + e.quotedMessage();
    }
    throw stopped
        ? ErrorCode.CLOSED.because("Stopped before an answer came. " + fate)
        : ErrorCode.ASK_TIMED_OUT.because(
            "No answer came in time. " + asked.progress() + " " + fate);
  }
}
