package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectInfo;
import java.util.Objects;
import java.util.function.Function;

/** Finds the broker that a project lives on, among a session's relays. */
public record Brokers(Relays relays) {
  /** With one relay, that one. Else the first that knows the caller as a member. */
  public Relay of(String project) {
    return relays.all().size() == 1
        ? relays.all().get(0)
        : firstThat(
            relay -> {
              info(relay, project);
              return relay;
            });
  }

  /**
   * A handle goes to the URL that gave it, or else to a broker that shows the project's secret id.
   */
  public Relay of(Handles.Held held) {
    Joined joined = held.joined();
    return relays.all().stream()
        .filter(relay -> relay.url().equals(held.broker()))
        .findFirst()
        .orElseGet(
            () ->
                firstThat(
                    relay -> {
                      if (!info(relay, joined.project()).id().equals(joined.projectId())) {
                        throw ErrorCode.UNKNOWN_PROJECT.because(
                            "This session joined "
                                + joined
                                + " at "
                                + held.broker()
                                + ", which is not among its relays. Join again.");
                      }
                      return relay;
                    }));
  }

  /** Tries the relays in order. If all fail, the most telling failure is thrown. */
  public <T> T firstThat(Function<Relay, T> attempt) {
    RollcallException failure = null;
    for (Relay relay : relays.all()) {
      try {
        return attempt.apply(relay);
      } catch (RollcallException e) {
        failure = failure == null || weight(e) > weight(failure) ? e : failure;
      }
    }
    throw Objects.requireNonNull(failure);
  }

  public static ProjectInfo info(Relay relay, String project) {
    return relay.call(Relay.Call.get("/api/projects/" + project), ProjectInfo.class);
  }

  /** Whether trying again, with nothing changed here, may succeed. */
  public static boolean mayPass(RollcallException failure) {
    return switch (failure.code()) {
      case RELAY_UNREACHABLE, NOT_A_RELAY, BUSY, STORAGE_FAILED, STORAGE_FULL, TOO_SLOW -> true;
      default -> false;
    };
  }

  private static int weight(RollcallException failure) {
    return failure.code() == ErrorCode.UNKNOWN_PROJECT || failure.code() == ErrorCode.NOT_FOUND
        ? 0
        : mayPass(failure) ? 1 : 2;
  }
}
