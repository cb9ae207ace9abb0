package dev.rollcall.tools.broker;

import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.protocol.Invite;
import dev.rollcall.tools.cli.Context;
import java.util.List;
import java.util.Optional;

/** The home that a broker runs from. Commands in it reach that broker without an invite. */
public record BrokerHome(Home home) {
  public static BrokerHome of(Context context) {
    return new BrokerHome(context.home());
  }

  /** A session at the home's relays, which is the operator at the one that runs from here. */
  public Rollcall open(Context context) {
    return open(context, home.relays());
  }

  Rollcall open(Context context, List<Invite> relays) {
    RollcallBuilder client = context.client();
    relays.forEach(relay -> client.relay(secrets().asOperator(relay).orElse(relay)));
    return client.open();
  }

  /** The way to the broker that runs from here, if it is among the relays in use. */
  Optional<Invite> ownInUse() {
    return home.relays().stream().filter(this::isOwn).findFirst();
  }

  /** The same, or else the best way to it. Empty if none has run from here. */
  Optional<Invite> own() {
    return ownInUse().or(() -> secrets().ownInvites().stream().findFirst());
  }

  boolean isOwn(Invite relay) {
    return secrets().asOperator(relay).isPresent();
  }

  BrokerSecrets secrets() {
    return BrokerSecrets.in(home.folder().resolve("broker"));
  }

  /** Gives the home's commands the broker's current URLs, token and fingerprint. */
  void shareAccess() {
    home.setOwnBroker(secrets().ownInvites());
  }
}
