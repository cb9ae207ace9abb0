package dev.rollcall.tools.doctor;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.Outages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One relay, step by step, as far as it lets us come. It is visited under a throwaway key, so that
 * the checks touch none of the home's mail and leave nothing in its history.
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
        case BAD_ACCESS_TOKEN -> TOKEN;
        case CLOCK_SKEW -> CLOCK;
        default -> REACH;
      };
    }
  }

  List<Check> run() {
    try {
      Path scratch = Files.createTempDirectory("rollcall-doctor");
      Map<String, String> env = new HashMap<>(context.env());
      env.put("ROLLCALL_HOME", scratch.toString());
      // A bot's token holds its real key.
      env.remove("ROLLCALL_BOT_TOKEN");
      RollcallBuilder visitor = context.client().home(Home.from(env)).relay(relay).inMemory();
      try (Rollcall sender = visitor.session("doctor").open();
          Rollcall receiver = visitor.session("patient").open()) {
        return examine(sender, receiver).stream().map(check -> check.about(relay.url())).toList();
      } finally {
        Folders.delete(scratch);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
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
