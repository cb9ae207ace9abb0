package dev.rollcall.client;

import static dev.rollcall.client.World.assertFails;
import static dev.rollcall.client.World.await;
import static dev.rollcall.client.World.inbox;
import static dev.rollcall.client.World.listed;
import static dev.rollcall.client.World.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several relays, and what stands between a client and its relay. */
class NetworkTest {
  @RegisterExtension final World world = new World();
  private final List<Message> received = new CopyOnWriteArrayList<>();

  @Test
  void aCapturedPayloadIsShownOnceWhateverRelayRepeatsIt() {
    TestRelay second = world.newRelay();
    Rollcall alice = world.open(world.alice, "cli");
    Address to = alice.send("bob#api", "twice").to();
    alice.send("bob#api", "twice");
    String captured = world.queued(world.bob, "api").get(0);
    List.of(world.relay, second, world.relay, second)
        .forEach(relay -> relay.post(world.alice, to, captured));

    try (Rollcall bob = world.builder(world.bob, "api").relay(second.url()).open()) {
      assertThat(texts(inbox(bob))).containsExactly("twice", "twice");
    }
    world.post(to, captured);
    assertThat(inbox(world.open(world.bob, "api"))).isEmpty();
  }

  @Test
  void aRelayThatWasDownCatchesUpInOrder() {
    TestRelay second = world.newRelay();
    Rollcall alice = world.closeLater(world.builder(world.alice, "cli").relay(second.url()).open());
    world.relay.close();
    assertThat(alice.send("bob#api", "one").status()).isEqualTo(Status.BUS_ACCEPTED);
    world.relay.restart();
    alice.send("bob#api", "two");
    alice.sync();

    assertThat(texts(inbox(world.open(world.bob, "api")))).containsExactly("one", "two");
  }

  @Test
  void aHungRelayHoldsUpNeitherMailNorClosing() throws IOException {
    String hung =
        "http://127.0.0.1:"
            + world
                .closeLater(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()))
                .getLocalPort();
    AtomicInteger failures = new AtomicInteger();
    Intercept counting =
        (route, arguments, proceed) -> {
          try {
            return proceed.get();
          } catch (RollcallException e) {
            failures.incrementAndGet();
            throw e;
          }
        };
    Rollcall bob =
        world.start(world.builder(world.bob, "api").relay(hung).onMessage(received::add));
    Rollcall alice =
        world.closeLater(
            world.builder(world.alice, "cli").relay(hung).transport(counting::around).open());

    assertThat(alice.send("bob", "hello").status()).isEqualTo(Status.BUS_ACCEPTED);
    assertThat(failures).as("the hung relay's time limit was not waited for").hasValue(0);
    assertThat(alice.discover().reach().problems()).containsOnlyKeys(RelayUrl.parse(hung));
    await().until(() -> texts(received).contains("hello"));
    bob.close();
    assertThat(listed(alice)).isEmpty();
  }

  @Test
  void aProxyThatCutsLongPollsIsNoTrouble() throws IOException {
    AtomicInteger cuts = new AtomicInteger();
    String proxy = serve(answering(504, "<html>Gateway Time-out</html>"));
    Relay cutting =
        world.closeLater(
            new HttpRelay(
                Invite.to(RelayUrl.parse(proxy)), world.bob.key(), world.clock, Map.of()));
    Intercept cutsLongPolls =
        (route, arguments, proceed) ->
            route.equals("recv") && (long) arguments[2] > 0 && cuts.incrementAndGet() > 0
                ? cutting.roster(null)
                : proceed.get();
    RelayListener mustStayQuiet =
        new RelayListener() {
          @Override
          public void trouble(RollcallException problem) {
            cuts.set(Integer.MIN_VALUE);
          }

          @Override
          public void recovered() {}
        };
    world.start(
        world
            .builder(world.bob, "api")
            .transport(cutsLongPolls::around)
            .listener(mustStayQuiet)
            .onMessage(received::add));
    await().until(() -> cuts.get() >= 6);
    world.open(world.alice, "cli").send("bob", "through");

    await().until(() -> texts(received).contains("through"));
    assertThat(cuts).hasPositiveValue();
  }

  @ParameterizedTest
  @CsvSource({"200,<html>Welcome</html>", "200,{}", "404,Not found", "302,''"})
  void aWebServerIsNoRelayAndAcceptsNothing(int status, String page) throws IOException {
    Rollcall alice =
        world.closeLater(
            Rollcall.builder().home(world.alice).relay(serve(answering(status, page))).open());

    assertFails(ErrorCode.NOT_A_RELAY, alice::discover);
    assertFails(ErrorCode.NOT_A_RELAY, () -> alice.send("bob#api", "hello"));
    assertThat(alice.undelivered()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"1,1,REJECTED", "2,2,REJECTED", "2,1,BUS_ACCEPTED"})
  void aMessageThatEveryProxyRefusesIsRejectedAndBlocksNoOther(
      int relays, int refusing, Status expected) {
    Intercept smallBodies =
        (route, arguments, proceed) -> {
          if (route.equals("send") && arguments[0].toString().length() > 10_000) {
            throw ErrorCode.TOO_LARGE.because("A proxy refuses requests this large.");
          }
          return proceed.get();
        };
    AtomicInteger connected = new AtomicInteger();
    RollcallBuilder builder =
        world
            .builder(world.alice, "cli")
            .transport(
                relay ->
                    connected.incrementAndGet() <= refusing ? smallBodies.around(relay) : relay);
    Rollcall alice =
        world.closeLater((relays == 1 ? builder : builder.relay(world.newRelay().url())).open());

    assertThat(alice.send("bob#api", "x".repeat(10_000)).status()).isEqualTo(expected);
    assertThat(alice.send("bob#api", "small").status()).isEqualTo(Status.BUS_ACCEPTED);
  }

  @Test
  void aDistantRelayGetsTheMailOfACommandThatANearOneServedFirst() {
    Intercept distant =
        (route, arguments, proceed) -> {
          if (route.equals("send")) {
            LockSupport.parkNanos(Duration.ofMillis(1300).toNanos());
          }
          return proceed.get();
        };
    try (Rollcall alice =
        world
            .builder(world.alice, "cli")
            .relay(world.newRelay().url())
            .transport(
                relay ->
                    relay.url().toString().equals(world.relay.url())
                        ? distant.around(relay)
                        : relay)
            .open()) {
      alice.send("bob#api", "from afar");
    }

    assertThat(texts(inbox(world.open(world.bob, "api")))).containsExactly("from afar");
  }

  @Test
  void proxyVariablesApplyButNeverToALoopbackRelay() throws IOException {
    List<String> asked = new CopyOnWriteArrayList<>();
    String proxy =
        serve(
            exchange -> {
              String credentials = exchange.getRequestHeaders().getFirst("Proxy-Authorization");
              asked.add(exchange.getRequestURI() + " " + credentials);
              answering(credentials == null ? 407 : 200, "[]").handle(exchange);
            });
    HomeFolder home =
        (HomeFolder)
            Home.from(
                Map.of(
                    "ROLLCALL_HOME",
                    world.alice.folder().toString(),
                    "HTTP_PROXY",
                    proxy.replace("//", "//me:p%40ss@")));

    world.open(home, "cli").discover();
    assertThat(asked).isEmpty();
    world
        .closeLater(Rollcall.builder().home(home).relay("http://relay.invalid/mail").open())
        .discover();
    assertThat(asked).last().isEqualTo("http://relay.invalid/mail/roster Basic bWU6cEBzcw==");
  }

  @Test
  void aWrongClockIsNamedAndTheMailIsKept() {
    InstantSource fast = InstantSource.offset(world.clock, Duration.ofMinutes(10));
    Sent sent =
        world
            .closeLater(world.builder(world.alice, "cli").clock(fast).open())
            .send("bob#api", "early");

    assertThat(sent.status()).isEqualTo(Status.PENDING);
    assertThat(sent.reason()).contains("clock");
  }

  private String serve(HttpHandler handler) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/", handler);
    server.start();
    world.closeLater(() -> server.stop(0));
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static HttpHandler answering(int status, String page) {
    return exchange -> {
      exchange.sendResponseHeaders(status, 0);
      try (OutputStream body = exchange.getResponseBody()) {
        body.write(page.getBytes(UTF_8));
      }
    };
  }
}
