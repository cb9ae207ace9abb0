package dev.rollcall.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joined;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Many clients use every route at its limits, and a broker with a small heap only says BUSY. */
@Tag("soak")
@Timeout(900)
class MemoryTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int CALLS_EACH = Integer.getInteger("calls", 30);
  private static final int CLIENTS = 220;
  private static final String TEXT = "x".repeat(Limits.TEXT_BYTES);

  @RegisterExtension final TestBroker broker = new TestBroker();

  private final Shop shop = new Shop(broker);
  private final Map<String, Integer> outcomes = new ConcurrentSkipListMap<>();
  private final Map<String, byte[]> bodies = new ConcurrentHashMap<>();
  private List<Route> routes;
  private int port;
  private String login;
  private Shop.Agent agent;
  private String request;

  @Test
  void onSqlite(@TempDir Path folder) throws Exception {
    survivesTheMix(folder.resolve("relay.db").toString());
  }

  @Nested
  class OnPostgres {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @Test
    void likewise() throws Exception {
      survivesTheMix(server.url());
    }
  }

  private void survivesTheMix(String database) throws Exception {
    routes = broker.running().routes();
    broker.stop();
    try (var process = new SmallHeapBroker(database, Map.of("PGPASSWORD", TestPostgres.PASSWORD))) {
      port = process.port;
      broker.useProcessAt(port);
      fill();

      together(client -> call("POST", "/recv", login, poll(), true));
      together(
          client -> call("GET", "/api/projects/shop/requests", agent.handle, new byte[0], true));
      together(client -> call("POST", "/send", login, mail(11, 350_000), true));
      together(this::mix);

      // Nothing has leaked from the budget: the largest reply passes again.
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> broker.connect().get("/roster").status() == 200);
      String log = process.stop();
      System.out.printf("Seed %d: %s%n%s%n", SEED, outcomes, log);
      assertThat(log).doesNotContain("ERROR").endsWith("outlived a full collection.");
      assertThat(outcomes).containsKeys("200", "202", "503").doesNotContainKey("500");
    }
  }

  /** A full roster, a mailbox with a full page, and a pool of the longest requests. */
  private void fill() {
    login =
        broker
            .connect()
            .tryLogIn(shop.alice, "http://localhost", broker.clock.millis())
            .json()
            .get("token")
            .asText();
    agent = shop.create("").join(shop.alice, "worker");
    for (int i = 0; i < 16; i++) {
      request = Envelope.newId();
      agent.tryPost(request, "cap:work", TEXT).expect(200);
    }
    for (SigningKey key : List.of(shop.alice, SigningKey.generate())) {
      for (int i = 0; i < 2048; i++) {
        String json = "{'pubkey':'%s','session_id':'s%d','pad':'%s'}";
        shop.as(key).post("/announce", json, key.pubkey(), i, "x".repeat(3950)).expect(202);
      }
    }
    call("POST", "/send", login, mail(11, 350_000), true);
  }

  private void mix(int client) {
    Random random = new Random(SEED * CLIENTS + client);
    for (int i = 0; i < CALLS_EACH; i++) {
      boolean stays = random.nextInt(5) > 0;
      switch (random.nextInt(10)) {
        case 0 -> call("POST", "/send", login, mail(1, Limits.PAYLOAD_BYTES - 2), stays);
        case 1 -> call("POST", "/send", login, mail(256, random.nextBoolean() ? 1 : 16_000), stays);
        case 2 -> call("POST", "/recv", login, poll(), stays);
        case 3 -> {
          String posting = agent.signed(Envelope.newId(), "cap:work", TEXT);
          call("POST", "/api/requests", agent.handle, posting.getBytes(UTF_8), stays);
        }
        default -> callAnyRoute(random, stays);
      }
    }
  }

  private void callAnyRoute(Random random, boolean stays) {
    Route route = routes.get(random.nextInt(routes.size()));
    String path =
        route
            .path()
            .replace("{project}", "shop")
            .replace("{id}", request)
            .replace("{agent}", "worker");
    // These would end the project or its agent, and so the mix.
    if (path.matches(".*/(delete|stop|agents/worker/release)")) {
      path = path.replace("shop", "other");
    }
    String own = route.access() == Access.OWN_CREDENTIAL ? agent.handle : login;
    String bearer = random.nextInt(4) == 0 ? Joined.HANDLE_PREFIX + "0".repeat(48) : own;
    String part =
        List.of("[[[[[[[[]]]]]]]]", "{}", "\"a\"", "\"" + "x".repeat(900) + "\"")
            .get(random.nextInt(4));
    int size = route.maxBodyBytes() >> 2 * random.nextInt(3);
    call(route.method(), path, bearer, size == 0 ? new byte[0] : costlyJson(part, size), stays);
  }

  private byte[] costlyJson(String part, int size) {
    return bodies.computeIfAbsent(
        size + part,
        key -> {
          String parts = (part + ",").repeat(Math.max(0, size - 64) / (part.length() + 1));
          return ("{\"endings\":[{\"costs\":[" + parts + "0]}]}").getBytes(UTF_8);
        });
  }

  private byte[] mail(int items, int payloadChars) {
    return bodies.computeIfAbsent(
        items + " of " + payloadChars,
        key -> {
          String item =
              "{\"to\":\"%s\",\"payload\":\"%s\"}".formatted(mailbox(), "x".repeat(payloadChars));
          return Collections.nCopies(items, item).toString().getBytes(UTF_8);
        });
  }

  private byte[] poll() {
    return "{\"me\":\"%s\",\"max\":256,\"wait_ms\":100}".formatted(mailbox()).getBytes(UTF_8);
  }

  private Address mailbox() {
    return new Address(shop.alice.pubkey(), "full");
  }

  /** A client that does not stay leaves before the reply. Replies are read and not kept. */
  private void call(String method, String path, String bearer, byte[] body, boolean stays) {
    String outcome = "left";
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      Wire wire = new Wire(socket).bearer(bearer).header("Connection", "close");
      wire.write(wire.head(method, path, body.length));
      socket.getOutputStream().write(body);
      if (stays) {
        outcome = Integer.toString(wire.readHead().status());
        if (!path.endsWith("/events")) {
          socket.getInputStream().transferTo(OutputStream.nullOutputStream());
        }
      }
    } catch (IOException | UncheckedIOException e) {
      outcome = "cut off";
    }
    outcomes.merge(outcome, 1, Integer::sum);
  }

  private void together(IntConsumer client) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
    try {
      List<Callable<Object>> all =
          IntStream.range(0, CLIENTS)
              .mapToObj(number -> Executors.callable(() -> client.accept(number)))
              .toList();
      for (Future<?> each : threads.invokeAll(all)) {
        each.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }
}
