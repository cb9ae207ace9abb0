package dev.rollcall.tools.projects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.internal.logs.RelayLogs;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Prints what whole commands cost in a sealed project of 1,000 members with two devices each. */
@Tag("bench")
class SealedBenchmarkIT {
  private static final int MEMBERS = 1000;
  private static final InstantSource CLOCK = InstantSource.system();

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final Map<String, List<Long>> times = new LinkedHashMap<>();

  @Test
  void aThousandMembers() throws IOException {
    Broker broker =
        sandbox.startBroker(
            Broker.builder().port(0).database(sandbox.folder("broker").resolve("relay.db")));
    User alice = sandbox.user("alice");
    alice.ok("whoami");
    alice.ok("prepare");
    SigningKey admin = SigningKey.fromPem(Files.readString(alice.home().resolve("identity.pem")));
    try (Relay relay = new HttpRelay(Invite.to(broker.url()), admin, CLOCK, Map.of())) {
      found(new RelayLogs(relay), admin, "small", 3);
      found(new RelayLogs(relay), admin, "large", MEMBERS);
    }
    alice.as("small").ok("join", "small", "--name", "small");
    time("the first join", alice.as("large"), "join", "large", "--name", "large");

    for (int round = 0; round < 21; round++) {
      for (String project : List.of("small", "large")) {
        time("request, " + project, alice.as(project), "request", "cap:work", "Review it.");
      }
    }
    for (int i = 1; i <= 7; i++) {
      time("remove", alice, "project", "remove", "large", "m" + i);
      time("the next request", alice.as("large"), "request", "cap:work", "Review it.");
    }

    assertThat(alice.json("project", "members", "large")).hasSize(MEMBERS - 7);
    times.forEach(
        (what, ms) ->
            System.out.printf(
                "%-18s median %5d ms of %s%n",
                what, ms.stream().sorted().toList().get(ms.size() / 2), ms));
  }

  private static void found(RelayLogs relay, SigningKey admin, String name, int members) {
    MemberLog log = new MemberLog(Hex.random(16));
    List<Member> founder = List.of(new Member("alice", admin.pubkey(), Member.Role.ADMIN));
    Log.Written start =
        log.write(
            MemberLog.start(name, founder, key -> key),
            admin.pubkey(),
            admin,
            Map.of(),
            CLOCK.millis());
    Map<Pubkey, GroupKey> held = Map.of(start.key().pubkey(), start.key());
    List<Entry> entries = new ArrayList<>(List.of(start.entry()));
    for (int i = 1; i < members; i++) {
      DeviceLog devices = twoDevices(relay);
      Change add =
          MemberLog.add(
              new Member("m" + i, devices.identity(), Member.Role.MEMBER), devices.sealingKey());
      entries.add(log.write(add, admin.pubkey(), admin, held, CLOCK.millis()).entry());
    }
    relay.restore(log, entries, Set.of(), held);
  }

  private static DeviceLog twoDevices(RelayLogs relay) {
    SigningKey first = SigningKey.generate();
    SigningKey invite = SigningKey.generate();
    DeviceLog log = new DeviceLog(first.pubkey());
    long now = CLOCK.millis();
    Log.Written start = log.write(DeviceLog.start("laptop"), first.pubkey(), first, Map.of(), now);
    Map<Pubkey, GroupKey> held = Map.of(start.key().pubkey(), start.key());
    List<Entry> entries =
        List.of(
            start.entry(),
            log.write(
                    DeviceLog.inviteDevice(invite.pubkey(), now), first.pubkey(), first, held, now)
                .entry(),
            log.write(
                    DeviceLog.accept(invite, "desk"),
                    first.pubkey(),
                    SigningKey.generate(),
                    held,
                    now)
                .entry());
    relay.restore(log, entries, Set.of(), Map.of());
    return log;
  }

  private void time(String what, User user, String... command) {
    long began = System.nanoTime();
    user.ok(command);
    times
        .computeIfAbsent(what, first -> new ArrayList<>())
        .add((System.nanoTime() - began) / 1_000_000);
  }
}
