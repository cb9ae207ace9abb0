package dev.rollcall.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.bouncycastle.math.ec.rfc8032.Ed25519;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Prints what the roster's size costs a client. Each figure is the median of paired rounds. */
@Tag("bench")
class RosterBenchmarkTest {
  private static final int FULL = 4096;
  private static final int ROUNDS = 15;

  @RegisterExtension final World world = new World();

  @Test
  void discoverAndRouting() {
    TestRelay small = world.closeLater(new TestRelay(world.clock, settings -> settings.open(true)));
    TestRelay full = world.closeLater(new TestRelay(world.clock, settings -> settings.open(true)));
    fill(small, 40);
    List<JsonNode> announcements = fill(full, FULL);
    Rollcall warm = session(full);
    Rollcall nearlyAlone = session(small);
    Map<String, Runnable> timed = new LinkedHashMap<>();
    timed.put("4096 bare verifications", bareVerifications(announcements));
    timed.put(
        "discover, cold", () -> assertThat(session(full).discover().identities()).hasSize(FULL));
    timed.put("discover, warm", () -> assertThat(warm.discover().identities()).hasSize(FULL));
    timed.put(
        "100 sends, 40 listed",
        () -> IntStream.range(0, 100).forEach(i -> nearlyAlone.send("bob", "hello")));
    timed.put(
        "100 sends, 4096 listed",
        () -> IntStream.range(0, 100).forEach(i -> warm.send("bob", "hello")));

    Map<String, List<Double>> times = new LinkedHashMap<>();
    for (int round = 0; round < ROUNDS; round++) {
      timed.forEach(
          (name, work) -> {
            long start = System.nanoTime();
            work.run();
            times
                .computeIfAbsent(name, unused -> new ArrayList<>())
                .add((System.nanoTime() - start) / 1e6);
          });
    }
    times.forEach(
        (name, ms) ->
            System.out.printf(
                "%-26s %7.1f ms%n", name, ms.stream().sorted().toList().get(ROUNDS / 2)));
  }

  /** Bouncy Castle alone, on one thread, with every byte string ready. */
  private static Runnable bareVerifications(List<JsonNode> announcements) {
    byte[] message = announcements.get(0).toString().getBytes(UTF_8);
    byte[] secret = new byte[Ed25519.SECRET_KEY_SIZE];
    byte[] key = new byte[Ed25519.PUBLIC_KEY_SIZE];
    byte[] signature = new byte[Ed25519.SIGNATURE_SIZE];
    Ed25519.generatePublicKey(secret, 0, key, 0);
    Ed25519.sign(secret, 0, message, 0, message.length, signature, 0);
    return () ->
        assertThat(
                IntStream.range(0, FULL)
                    .filter(i -> Ed25519.verify(signature, 0, key, 0, message, 0, message.length))
                    .count())
            .isEqualTo(FULL);
  }

  private Rollcall session(TestRelay relay) {
    return world.closeLater(
        Rollcall.builder().home(world.alice).relay(relay.url()).inMemory().open());
  }

  private List<JsonNode> fill(TestRelay relay, int sessions) {
    List<JsonNode> announcements = new ArrayList<>();
    Relay raw = world.closeLater(relay.connect(world.bob));
    for (int i = 0; i < sessions; i++) {
      SigningKey key = i == 0 ? world.bob.key() : SigningKey.generate();
      Address address = new Address(key.pubkey(), UUID.randomUUID().toString());
      String signed =
          new Announcement(
                  address,
                  "machine-" + i,
                  "/srv/checkouts/app",
                  "app",
                  "fixing the deploy",
                  world.clock.millis(),
                  "codex",
                  "main",
                  true)
              .sign(key);
      raw.announce(signed);
      announcements.add(Json.parse(signed));
    }
    return announcements;
  }
}
