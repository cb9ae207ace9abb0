package dev.rollcall.client.projects;

import dev.rollcall.client.internal.projects.NewsLoop;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.PollMode;
import java.util.List;
import java.util.function.Consumer;

/** Keeps an agent's mail and notices coming into a running session. See {@link Agent#follow}. */
public final class Follower implements AutoCloseable {
  private final NewsLoop loop;
  private final NewsLoop.Listener listener;
  private volatile PollMode mode = PollMode.LISTENING;

  Follower(NewsLoop loop, Consumer<RollcallException> onEnd) {
    this.loop = loop;
    listener =
        new NewsLoop.Listener() {
          private List<Object> reported = List.of();

          @Override
          public PollMode mode() {
            return mode;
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
  public void setMode(PollMode next) {
    if (next != mode) {
      mode = next;
      loop.restart();
    }
  }

  /** The ids of the unread notices that offer a request. This does not ask the broker. */
  public List<String> unreadOffers() {
    return loop.unreadOffers();
  }

  /**
   * Whether those offers are worth waking an idle model for. For each open request one agent is
   * told yes, and the others only 20 seconds later, so ask again. Offers that were taken are
   * withdrawn.
   */
  public boolean takeWake() {
    return loop.takeWake();
  }

  /**
   * Makes another session of this home the agent, with its claims and mail, in place of this one.
   * If that session is an agent already, nothing changes.
   */
  public void handOver(String session) {
    loop.handOver(session);
  }

  @Override
  public void close() {
    loop.remove(listener);
  }
}
