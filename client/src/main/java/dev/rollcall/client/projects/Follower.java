package dev.rollcall.client.projects;

import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.Signal;
import dev.rollcall.client.internal.projects.AgentMail;
import dev.rollcall.client.internal.projects.Errand;
import dev.rollcall.client.internal.projects.Handles;
import dev.rollcall.client.internal.projects.Line;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Attendance;
import dev.rollcall.protocol.projects.Joined;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps an agent's mail and notices coming into a running session. See {@link Agent#follow}. */
public final class Follower implements AutoCloseable {
  // How soon a join by another process of the session is noticed.
  private static final long LOOK_MS = 1000;

  private final Line line;
  private final AgentMail mail;
  private final Consumer<RollcallException> onEnd;
  private final Errand errand;
  private volatile Attendance attendance = Attendance.LISTENING;
  private volatile boolean restarting;
  private @Nullable Joined ended;
  private @Nullable Joined reported;

  Follower(
      Foundation foundation,
      Line line,
      AgentMail mail,
      Signal changed,
      Consumer<RollcallException> onEnd) {
    this.line = line;
    this.mail = mail;
    this.onEnd = onEnd;
    errand = new Errand(foundation);
    errand.persist("follow", this::step);
    Runnable restart = this::restart;
    changed.listen(restart);
    errand.ended().whenComplete((done, failure) -> changed.unlisten(restart));
  }

  /** Says what the session does from now on. At first it only listens. */
  public void attend(Attendance next) {
    if (next != attendance) {
      attendance = next;
      restart();
    }
  }

  @Override
  public void close() {
    errand.close();
  }

  private void restart() {
    restarting = true;
    errand.restart();
  }

  private long step() {
    restarting = false;
    Handles.Held held = line.handles().held().orElse(null);
    if (held == null || held.joined().equals(ended)) {
      mail.detach();
      return LOOK_MS;
    }
    try {
      Attendance current = attendance;
      if (current != Attendance.LISTENING) {
        line.poll(held, current, 0, 0, errand.poll);
      }
      mail.collect(held);
      reported = null;
      if (!restarting) {
        line.poll(held, current, 0, Limits.DEFAULT_WAIT_MS, errand.poll);
      }
      return 0;
    } catch (RollcallException e) {
      if (Joined.hasEnded(e)) {
        return noteEnd(held.joined(), e);
      } else if (restarting) {
        return 0;
      }
      throw e;
    }
  }

  private long noteEnd(Joined joined, RollcallException why) {
    mail.detach();
    boolean lapsed = Joined.hasLapsed(why);
    ended = lapsed ? null : joined;
    boolean own = !line.handles().held().map(Handles.Held::joined).equals(Optional.of(joined));
    if (!own && !(lapsed && joined.equals(reported))) {
      reported = joined;
      onEnd.accept(why);
    }
    return lapsed ? Limits.DEFAULT_WAIT_MS : 0;
  }
}
