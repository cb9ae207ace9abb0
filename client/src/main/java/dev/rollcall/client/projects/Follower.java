package dev.rollcall.client.projects;

import dev.rollcall.client.internal.projects.NewsLoop;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Attendance;
import dev.rollcall.protocol.projects.Joined;
import java.util.List;
import java.util.function.Consumer;

/** Keeps an agent's mail and notices coming into a running session. See {@link Agent#follow}. */
public final class Follower implements AutoCloseable {
  private final NewsLoop loop;
  private final NewsLoop.Listener listener;
  private volatile Attendance attendance = Attendance.LISTENING;

  Follower(NewsLoop loop, Consumer<RollcallException> onEnd) {
    this.loop = loop;
    listener =
        new NewsLoop.Listener() {
          private List<Object> reported = List.of();

          @Override
          public Attendance attendance() {
            return attendance;
          }

          @Override
          public void failed(Joined joined, RollcallException why) {
            List<Object> ending = List.of(joined, why.code());
            if (Joined.hasEnded(why) && !ending.equals(reported)) {
              reported = ending;
              onEnd.accept(why);
            }
          }
        };
    loop.add(listener);
  }

  /** Says what the session does from now on. At first it only listens. */
  public void attend(Attendance next) {
    if (next != attendance) {
      attendance = next;
      loop.restart();
    }
  }

  @Override
  public void close() {
    loop.remove(listener);
  }
}
