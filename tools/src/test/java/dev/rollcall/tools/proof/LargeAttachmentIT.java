package dev.rollcall.tools.proof;

import static dev.rollcall.protocol.ChunkCipher.CHUNK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ChunkCipher;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** 100 MiB between real processes, each with a heap of 96 MB. */
class LargeAttachmentIT {
  private static final String HEAP = "-Xmx96m";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User alice = sandbox.user("alice").with("ROLLCALL_JAVA_OPTS", HEAP);
  private final User bob = sandbox.user("bob").with("ROLLCALL_JAVA_OPTS", HEAP);
  private final User server = sandbox.user("server").with("ROLLCALL_JAVA_OPTS", HEAP);
  private final Path file = alice.folder().resolve("build.bin");

  @BeforeEach
  void makeTheFile() throws IOException {
    alice.pairWith(bob);
    Random random = new Random(1);
    byte[] chunk = new byte[CHUNK_BYTES];
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int i = 0; i < ChunkCipher.chunks(Attachment.MAX_BYTES); i++) {
        random.nextBytes(chunk);
        out.write(chunk);
      }
    }
  }

  @Test
  @Tag("soak")
  void itOutlastsAKillOfTheBrokerInMidUpload() throws IOException {
    Running broker = startBroker(0);
    Running send = alice.start("send", "bob#cli", "The build", "--attach", "build.bin", "--json");
    await()
        .atMost(Running.PATIENCE)
        .until(() -> server.folder().resolve("relay.db-wal").toFile().length() > 10 << 20);
    broker.kill();
    assertThat(send.isAlive()).isTrue();
    startBroker(Json.parse(broker.out()).get("port").asInt());
    String id = send.finish().json().get("id").asText();
    // On a slow machine the sender gives up first, and its next command goes on.
    alice.ok("status");
    assertArrives(id);
  }

  @Nested
  @Tag("soak")
  class BehindNginx {
    @RegisterExtension final TestPostgres database = new TestPostgres();

    @Test
    void itPassesTheManualsSetUp() throws IOException {
      ProxiedBrokers brokers = new ProxiedBrokers(sandbox, database);
      List.of(alice, bob).forEach(user -> user.ok("init", brokers.invite.encode()));
      assertArrives(send());
    }
  }

  /**
   * Each round pairs whole commands with the bare cipher and hash, in processes with the same
   * options.
   */
  @Test
  @Tag("bench")
  void itMovesAtHalfTheRateOfItsCipherAndHashOrMore() throws IOException {
    startBroker(0);
    List.of(alice, bob).forEach(user -> user.ok("prepare"));
    List<Double> ratios = new ArrayList<>();
    for (int round = 0; round < 5; round++) {
      double bare =
          Double.parseDouble(
              alice
                  .startProgram(
                      Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                      HEAP,
                      "@"
                          + Checkout.PROJECT.resolve(
                              "tools/src/main/package/lib/jvm/default.options"),
                      "-cp",
                      System.getProperty("java.class.path"),
                      Bare.class.getName())
                  .finish()
                  .exited(0)
                  .out());
      long began = System.nanoTime();
      String id = send();
      double sent = (System.nanoTime() - began) / 1e9;
      bob.ok("fetch", id, "--to", "got");
      double whole = (System.nanoTime() - began) / 1e9;
      Files.delete(arrived());
      ratios.add(bare / whole);
      System.out.printf(
          "cipher and hash %.2f s; send %.2f s, fetch %.2f s; ratio %.2f%n",
          bare, sent, whole - sent, bare / whole);
    }
    assertThat(ratios.stream().sorted().toList().get(2)).isGreaterThanOrEqualTo(0.5);
  }

  /** Prints the seconds that it takes to hash, seal, open and hash 100 MiB, once warm. */
  static final class Bare {
    public static void main(String[] arguments) {
      run(20);
      long began = System.nanoTime();
      run(ChunkCipher.chunks(Attachment.MAX_BYTES));
      System.out.println((System.nanoTime() - began) / 1e9);
    }

    private static void run(int chunks) {
      ChunkCipher cipher = new ChunkCipher(Hex.random(32), Attachment.MAX_BYTES);
      MessageDigest hash = Hex.newSha256();
      byte[] plain = new byte[CHUNK_BYTES];
      for (int number = 0; number < chunks; number++) {
        hash.update(plain);
        hash.update(cipher.open(number, cipher.seal(number, plain)));
      }
    }
  }

  private String send() {
    return alice.json("send", "bob#cli", "The build", "--attach", "build.bin").get("id").asText();
  }

  private void assertArrives(String id) throws IOException {
    bob.ok("fetch", id, "--to", "got");
    arrived();
  }

  private Path arrived() throws IOException {
    Path copy = bob.folder().resolve("got/build.bin");
    assertThat(Files.mismatch(copy, file)).isEqualTo(-1);
    return copy;
  }

  private Running startBroker(int port) {
    Running broker =
        server
            .start("broker", "--json", "--db", "relay.db", "--listen", "127.0.0.1:" + port)
            .awaitOut("}");
    sandbox.useRelay(Json.parse(broker.out()).get("url").asText());
    return broker;
  }
}
