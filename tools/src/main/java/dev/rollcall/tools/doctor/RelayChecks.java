package dev.rollcall.tools.doctor;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.Outages;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One relay, step by step, as far as it lets us come. A token may let in only the home's own key,
 * so the visit has that. Its sessions are new and in memory, and so touch none of the home's mail.
 */
record RelayChecks(Context context, Invite relay) {
  private static final Duration NOTABLE_SKEW = Duration.ofSeconds(30);
  private static final Duration PROBE_TTL = Duration.ofMinutes(10);
  private static final String PROBE = "A round trip, by `rollcall doctor`.";
  private static final String ROUND_TRIP = "round trip";

  /** In the order in which a login meets them. */
  private enum Step {
    REACH,
    TLS,
    TOKEN,
    CLOCK;

    static Step failedWith(ErrorCode code) {
      return switch (code) {
        case BAD_CERTIFICATE -> TLS;
        case BAD_ACCESS_TOKEN, DEVICE_REVOKED, INVITE_USED, INVITE_EXPIRED -> TOKEN;
        case CLOCK_SKEW -> CLOCK;
        default -> REACH;
      };
    }
  }

  List<Check> run() {
    RollcallBuilder visitor = context.client().relay(relay).inMemory();
    String session = "doctor-" + Hex.random(6);
    try (Rollcall sender = visitor.session(session + "-from").open();
        Rollcall receiver = visitor.session(session + "-to").open()) {
      return examine(sender, receiver).stream().map(check -> check.about(relay.url())).toList();
    } catch (RollcallException namedByTheHomesChecks) {
      return List.of();
    }
  }

  private List<Check> examine(Rollcall sender, Rollcall receiver) {
    List<Check> checks = new ArrayList<>();
    RollcallException problem = sender.checkRelays().problems().get(relay.url());
    for (Step step : Step.values()) {
      if (problem != null && step == Step.failedWith(problem.code())) {
        checks.add(Check.fail(step.name().toLowerCase(Locale.ROOT), problem.getMessage()));
        return checks;
      }
      checks.add(
          switch (step) {
            case REACH -> Check.ok("reach", "It answers.");
            case TLS -> tls();
            case TOKEN ->
                Check.ok("token", relay.token() == null ? "None is needed." : "Accepted.");
            case CLOCK -> clock(sender.relayClocks().get(relay.url()));
          });
    }
    Set<Feature> features = sender.relayFeatures().get(relay.url());
    if (features != null && !features.contains(Feature.BOARD)) {
      checks.add(
          Check.fail(
              "release",
              "The broker is too old for projects, files and devices. Ask its operator to upgrade it."));
    }
    checks.add(Check.attempt(ROUND_TRIP, () -> roundTrip(sender, receiver)));
    Check roster =
        Check.attempt(
            "roster",
            () ->
                sender.discover().rosterFull()
                    ? Check.fail("roster", Outages.ROSTER_FULL)
                    : Check.ok("roster", "It has room."));
    if (roster.failed()) {
      checks.add(roster);
    }
    return checks;
  }

  private Check tls() {
    if (relay.url().tls()) {
      return Check.ok(
          "tls",
          relay.fingerprint() != null
              ? "The certificate is the one in the invite."
              : "The certificate is signed by an authority that Java trusts.");
    }
    return relay.url().isLoopback()
        ? Check.ok("tls", "None is needed on this machine.")
        : Check.warn(
            "tls",
            "Plain HTTP shows the network your login and the roster, though no mail."
                + " Use an https URL, unless this is a tailnet or a tunnel.");
  }

  private Check clock(@Nullable Instant relayTime) {
    if (relayTime == null) {
      return Check.ok("clock", "Close enough to log in.");
    }
    Duration ahead = Duration.between(relayTime, context.clock().instant());
    if (ahead.abs().compareTo(NOTABLE_SKEW) < 0) {
      return Check.ok("clock", "In step with the relay's.");
    }
    String detail =
        "This machine's is %s %s the relay's, and past %s mail is refused. Turn on network time where it is wrong."
            .formatted(
                Units.age(ahead.abs().toMillis()),
                ahead.isNegative() ? "behind" : "ahead of",
                Units.age(Limits.CLOCK_SKEW_MS));
    return ahead.abs().toMillis() > Limits.CLOCK_SKEW_MS
        ? Check.fail("clock", detail)
        : Check.warn("clock", detail);
  }

  private static Check roundTrip(Rollcall sender, Rollcall receiver) {
    Sent sent = sender.send(Draft.of(receiver.address().toString(), PROBE).withTtl(PROBE_TTL));
    if (sent.status() != Status.BUS_ACCEPTED) {
      return Check.fail(ROUND_TRIP, "The relay did not take a message. " + sent.reason());
    }
    receiver.fetch().require();
    return receiver.peek().stream().anyMatch(message -> message.text().equals(PROBE))
        ? Check.ok(ROUND_TRIP, "A sealed message went out and came back.")
        : Check.fail(
            ROUND_TRIP,
            "The relay took a message and did not hand it back. Read its log; brokers behind one"
                + " URL must share a database.");
  }
}
