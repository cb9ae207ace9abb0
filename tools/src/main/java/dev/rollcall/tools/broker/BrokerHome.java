package dev.rollcall.tools.broker;

import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.client.Home;
import dev.rollcall.tools.cli.Context;

/** The home that a broker runs from. Commands in it reach that broker without an invite. */
record BrokerHome(Home home) {
  static BrokerHome of(Context context) {
    return new BrokerHome(Home.from(context.env()));
  }

  BrokerSecrets secrets() {
    return BrokerSecrets.in(home.folder().resolve("broker"));
  }

  /** Gives the home's commands the broker's current URLs, token and fingerprint. */
  void shareAccess() {
    home.setOwnBroker(secrets().ownInvites());
  }
}
