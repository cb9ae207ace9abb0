package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Attendance;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Woken;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A session's line to its broker: each call bears the handle that the session holds just then. */
public final class Line {
  private record Route(String handle, Relay relay) {}

  private final Handles handles;
  private final Brokers brokers;
  private final String session;
  private volatile @Nullable Route route;

  public Line(Foundation foundation, String session) {
    this.handles = new Handles(foundation.files(), session);
    this.brokers = new Brokers(foundation.relays());
    this.session = session;
  }

  public Handles handles() {
    return handles;
  }

  public Handles.Held held() {
    return handles
        .held()
        .orElseThrow(
            () ->
                ErrorCode.HANDLE_EXPIRED.because(
                    "The session "
                        + session
                        + " is in no project: it left, or never joined. Join with `rollcall join PROJECT --name AGENT`, and keep to the same --as."));
  }

  public Relay relay(Handles.Held held) {
    Route known = route;
    if (known == null || !known.handle().equals(held.joined().handle())) {
      known = new Route(held.joined().handle(), brokers.of(held));
      route = known;
      handles.noteUse();
    }
    return known.relay();
  }

  public <T> T call(Handles.Held held, Relay.Call call, Class<T> reply) {
    return relay(held).call(call.bearing(held.joined().handle()), reply);
  }

  public void post(Handles.Held held, String path, Object body) {
    call(held, Relay.Call.post(path, body), Object.class);
  }

  public void resume(Handles.Held held) {
    relay(held)
        .call(
            Relay.Call.post("/api/resume", Map.of("handle", held.joined().handle())), Object.class);
  }

  /**
   * Polls for news once. Unless it is only listening, an agent whose lease ran out comes back.
   *
   * @param name by which the poll can be interrupted
   */
  public Woken poll(
      Handles.Held held, Attendance attendance, long after, long waitMs, String name) {
    Relay.Call call =
        Relay.Call.post("/api/wait", Map.of("as", attendance, "after", after, "wait_ms", waitMs));
    try {
      return call(held, waitMs > 0 ? call.heldAs(name) : call, Woken.class);
    } catch (RollcallException e) {
      if (attendance == Attendance.LISTENING || !Joined.hasLapsed(e)) {
        throw e;
      }
      resume(held);
      return poll(held, attendance, after, 0, name);
    }
  }
}
