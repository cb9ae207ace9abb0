package dev.rollcall.client.internal.projects;

import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.SharedCall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Attendance;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.Woken;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** One wait: for mail from the relay, or for news from the broker, whichever comes first. */
public final class Vigil {
  // How soon mail that another process stored is noticed.
  private static final long LOOK_MS = 400;

  private final Rollcall client;
  private final Line line;
  private final AgentMail mail;
  private final Errand errand;
  private final Semaphore stirred = new Semaphore(0);
  private final CompletableFuture<Woken> woken = new CompletableFuture<>();

  public Vigil(Rollcall client, Line line, AgentMail mail) {
    this.client = client;
    this.line = line;
    this.mail = mail;
    this.errand = new Errand(client.foundation());
  }

  public Wake keep(Duration timeout) throws InterruptedException {
    Foundation foundation = client.foundation();
    long began = foundation.self().now();
    LongSupplier leftMs =
        () -> TimeUnit.MILLISECONDS.convert(timeout) - (foundation.self().now() - began);
    lookOnce();
    Wake reason = reason();
    if (reason != Wake.TIMEOUT || timeout.isZero()) {
      return reason;
    }
    Runnable stir = stirred::release;
    foundation.signals().mailStored().listen(stir);
    errand.ended().whenComplete((done, failure) -> stir.run());
    // One whose time ran out in sleep must not bring its agent back online.
    errand.start(
        "wait",
        () ->
            leftMs.getAsLong() <= 0 ? LOOK_MS : poll(Limits.DEFAULT_WAIT_MS) ? Long.MAX_VALUE : 0);
    try (errand) {
      foundation.background().keepMailMoving();
      while (reason == Wake.TIMEOUT && leftMs.getAsLong() > 0) {
        stirred.tryAcquire(Math.min(leftMs.getAsLong(), LOOK_MS), TimeUnit.MILLISECONDS);
        stirred.drainPermits();
        if (errand.ended().isDone()) {
          SharedCall.outcomeOf(errand.ended());
          throw ErrorCode.CLOSED.because("This session was closed.");
        }
        reason = reason();
      }
      return reason;
    } finally {
      foundation.signals().mailStored().unlisten(stir);
    }
  }

  /** Finds what is already there, and refuses a handle that has ended. An outage is ridden out. */
  private void lookOnce() {
    try {
      if (!poll(0)) {
        client.fetch();
      }
    } catch (RollcallException e) {
      if (!Brokers.mayPass(e)) {
        throw e;
      }
    }
  }

  private boolean poll(long waitMs) {
    Handles.Held held = line.held();
    mail.attach(held);
    try {
      Woken answer = line.poll(held, Attendance.WAITING, held.wokenSeq(), waitMs, errand.poll);
      if (answer.reason() != Wake.TIMEOUT) {
        woken.complete(answer);
        stirred.release();
      }
      return woken.isDone();
    } catch (RollcallException e) {
      if (!Joined.hasEnded(e)) {
        throw e;
      }
      mail.detach();
      // The session itself may have joined again meanwhile.
      if (line.handles().held().filter(now -> !now.joined().equals(held.joined())).isEmpty()) {
        throw e;
      }
      return false;
    }
  }

  /** Each notice of the broker's ends one wait. Mail ends every wait until it is read. */
  private Wake reason() {
    if (woken.isDone()) {
      line.handles().noteWoken(line.held(), woken.join().seq());
      return woken.join().reason();
    }
    if (client.unread(Set.of(Message.Kind.TEXT)) > 0) {
      return Wake.MAIL;
    }
    List<Message> notices = client.peek(Message.Kind.NOTICE);
    if (notices.isEmpty()) {
      return Wake.TIMEOUT;
    }
    return notices.stream().allMatch(AgentMail::isOffer) ? Wake.REQUEST : Wake.MAIL;
  }
}
