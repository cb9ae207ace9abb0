package dev.rollcall.tools.dashboard;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.Home;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Lists sessions that then send no heartbeat, so that moving the clock ages them. */
record Crowd(Broker broker, InstantSource clock) {
  void announce(User user, String session, String folder, String branch, String summary) {
    announce(keyOf(user), Home.at(user.home()).name(), List.of(session), folder, branch, summary);
  }

  void announce(
      SigningKey key,
      String name,
      List<String> sessions,
      String folder,
      String branch,
      String summary) {
    try (Relay relay = new HttpRelay(Invite.to(broker.url()), key, clock, Map.of())) {
      for (String session : sessions) {
        Address address = new Address(key.pubkey(), session);
        String host =
            List.of("claude", "codex", "opencode").get(Math.floorMod(session.hashCode(), 3));
        relay.announce(
            new Announcement(
                    address, name, folder, folder, summary, clock.millis(), host, branch, true)
                .sign(key));
      }
    }
  }

  /** 4096 sessions on 256 machines. */
  void fillTheRoster() {
    List<String> sessions = IntStream.range(10, 26).mapToObj(n -> "seat-" + n).toList();
    for (int n = 100; n < 356; n++) {
      announce(SigningKey.generate(), "runner-" + n, sessions, "/srv/shop", "main", "Shard " + n);
    }
  }

  private static SigningKey keyOf(User user) {
    user.key();
    try {
      return SigningKey.fromPem(Files.readString(user.home().resolve("identity.pem")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
