package dev.rollcall.client.internal.projects;

import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Finds the broker that a project lives on. A relay that is silent holds no search up. */
public final class Brokers {
  private Brokers() {}

  /** With one relay, that one. Else the first that knows the caller as a member. */
  public static Relay of(Relays relays, String project) {
    return relays.all().size() == 1
        ? relays.all().get(0)
        : firstThatShows(relays, project, info -> info);
  }

  /**
   * A handle goes to the URL that gave it, or else to a broker that shows the project's secret id.
   */
  static Relay of(Relays relays, SavedHandle handle) {
    Joined joined = handle.joined();
    return at(relays, handle.broker())
        .orElseGet(
            () ->
                firstThatShows(
                    relays,
                    joined.project(),
                    info -> {
                      if (!info.id().equals(joined.projectId())) {
                        throw ErrorCode.UNKNOWN_PROJECT.because(
                            "This session joined "
                                + joined
                                + " at "
                                + handle.broker()
                                + ", which is not among its relays. Join again.");
                      }
                      return info;
                    }));
  }

  public static Optional<Relay> at(Relays relays, @Nullable RelayUrl url) {
    return relays.all().stream().filter(relay -> relay.url().equals(url)).findFirst();
  }

  /** Those that know the caller as a member or, if none does, all. */
  public static List<Relay> mayHave(Relays relays, String project) {
    List<RelayUrl> knowing =
        relays.all().size() == 1
            ? List.of()
            : relays.ask(Relays.Patience.BRIEF, relay -> info(relay, project)).reach().answered();
    return knowing.isEmpty()
        ? answeringFirst(relays)
        : relays.all().stream().filter(relay -> knowing.contains(relay.url())).toList();
  }

  public static List<Relay> answeringFirst(Relays relays) {
    List<Relay> inOrder = new ArrayList<>(relays.all());
    if (inOrder.size() > 1) {
      Reach reach = relays.ask(Relays.Patience.BRIEF, Relay::time).reach();
      inOrder.sort(Comparator.comparing(relay -> !reach.answered().contains(relay.url())));
    }
    return inOrder;
  }

  /** For what only one broker may do: tries them in order. */
  public static <T> T firstThat(List<Relay> candidates, Function<Relay, T> attempt) {
    List<RollcallException> failures = new ArrayList<>();
    for (Relay relay : candidates) {
      try {
        return attempt.apply(relay);
      } catch (RollcallException e) {
        failures.add(e);
      }
    }
    throw mostSpecific(failures);
  }

  /** Refuses before a code host's token has left this machine. */
  public static void requireSafeFor(@Nullable String repoToken, Relay relay) {
    if (repoToken != null && !relay.url().tls() && !relay.url().isLoopback()) {
      throw ErrorCode.BAD_URL.because(
          "A code host's token travels only over TLS or loopback, and "
              + relay.url()
              + " is neither. Unset ROLLCALL_REPO_TOKEN and use invites, or reach the broker by https.");
    }
  }

  public static ProjectInfo info(Relay relay, String project) {
    return relay.call(Relay.Call.get("/api/projects/" + project), ProjectInfo.class);
  }

  private static Relay firstThatShows(
      Relays relays, String project, UnaryOperator<ProjectInfo> check) {
    Reach reach =
        relays.ask(Relays.Patience.BRIEF, relay -> check.apply(info(relay, project))).reach();
    if (reach.answered().isEmpty()) {
      throw mostSpecific(reach.problems().values());
    }
    return at(relays, reach.answered().get(0)).orElseThrow();
  }

  private static RollcallException mostSpecific(Collection<RollcallException> failures) {
    return Collections.max(
        failures,
        Comparator.comparingInt(
            failure ->
                failure.code() == ErrorCode.UNKNOWN_PROJECT ? 0 : failure.mayPass() ? 1 : 2));
  }
}
