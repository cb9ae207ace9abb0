package dev.rollcall.broker.internal.http;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.TestClock;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HttpServerTest {
  private static final int BUDGET = 1 << 20;
  private static final HttpLimits PATIENT = new HttpLimits(100, BUDGET, 60_000, 60_000);

  @AutoClose
  final HttpServer server =
      new HttpServer(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null);

  private final CompletableFuture<Reply> later = new CompletableFuture<>();
  private final CompletableFuture<Void> parked = new CompletableFuture<>();
  private final CompletableFuture<EventStream> opened = new CompletableFuture<>();
  private final AtomicInteger stalled = new AtomicInteger();
  private final List<Wire> wires = new ArrayList<>();

  @AfterEach
  void disconnect() {
    wires.forEach(Wire::close);
  }

  @Test
  void routesByMethodAndDecodedSegments() {
    Wire wire = serve(PATIENT);

    assertThat(wire.get("/name/a%2Fb+c?q=x%20y").body()).isEqualTo("[\"a/b+c\",\"x y\"]");
    wire.get("/name/%zz").expect(ErrorCode.BAD_REQUEST);
    wire.post("/nowhere", "skipped").expect(ErrorCode.NOT_FOUND);
    assertThat(wire.get("/size").expect(405).headers()).containsEntry("allow", "POST");
    assertThat(wire.write(wire.head("HEAD", "/name/a?q=b", 0)).readHead().status()).isEqualTo(200);
    assertThat(wire.get("/fault").expect(ErrorCode.INTERNAL)).doesNotContain("secret");
  }

  @Test
  void pipelinedRepliesKeepTheirOrder() {
    Wire wire = serve(PATIENT);
    wire.write(wire.head("GET", "/later", 0) + (wire.head("POST", "/size", 1) + "x").repeat(1000));
    parked.join();

    later.complete(Reply.json("first"));

    assertThat(wire.read().body()).isEqualTo("\"first\"");
    for (int i = 0; i < 1000; i++) {
      assertThat(wire.read().body()).isEqualTo("1");
    }
  }

  @Test
  void aWaitEndsWhenTheClientLeaves() {
    Wire wire = serve(PATIENT);
    wire.write(wire.head("GET", "/later", 0));
    parked.join();

    wire.close();

    assertThat(later).succeedsWithin(Duration.ofSeconds(30));
  }

  @Test
  void takesChunksAndAnswersExpectations() {
    Wire wire =
        serve(PATIENT).header("Transfer-Encoding", "chunked").header("Expect", "100-continue");

    wire.write(wire.head("POST", "/size", -1)).read().expect(100);

    assertThat(wire.write("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n").read().body()).isEqualTo("3");
  }

  @Test
  void refusesTooMuchBeforeItArrives() throws IOException {
    Wire declared = serve(PATIENT);
    declared.write(declared.head("POST", "/size", 1L << 40)).read().expect(ErrorCode.TOO_LARGE);
    assertThat(declared.readToEnd()).isEmpty();

    Wire chunked = connect().header("Transfer-Encoding", "chunked");
    chunked.write(chunked.head("POST", "/small", -1) + "ffff\r\n" + "x".repeat(2000));
    chunked.read().expect(ErrorCode.TOO_LARGE);

    connect().header("X", "x".repeat(9000)).get("/size").expect(ErrorCode.TOO_LARGE);
    Wire manyFields = connect();
    IntStream.range(0, 64).forEach(field -> manyFields.header("X" + field, "x"));
    manyFields.get("/size").expect(ErrorCode.TOO_LARGE);
    connect().write("HELO there\r\n\r\n").read().expect(ErrorCode.BAD_REQUEST);
  }

  @Test
  void aStalledRequestIsRefused() {
    Wire stalled = serve(new HttpLimits(100, BUDGET, 200, 60_000));
    stalled.write(stalled.head("POST", "/size", 10) + "half");

    stalled.read().expect(ErrorCode.TOO_SLOW);
  }

  @Test
  void aSilentConnectionIsClosed() throws IOException {
    assertThat(serve(new HttpLimits(100, BUDGET, 60_000, 200)).readToEnd()).isEmpty();
  }

  @Test
  void smallerRequestsPassWhileLargeOnesHoldTheirShare() {
    Wire hog = serve(PATIENT);
    hog.start("/later", "x".repeat(BUDGET * 3 / 4));
    parked.join();

    String large = "x".repeat(100_000);
    assertThat(connect().post("/size", large).expect(ErrorCode.BUSY)).contains("1 MiB");
    connect().get("/large").expect(ErrorCode.BUSY);
    connect().post("/size", "x".repeat(50_000)).expect(200);

    later.complete(Reply.noContent());
    hog.read().expect(204);
    hog.post("/size", "x".repeat(BUDGET * 3 / 4)).expect(200);
  }

  @Test
  void aBodyWaitsForItsGuard() {
    Wire wire = serve(PATIENT).bearer("slow");
    wire.write(wire.head("POST", "/guarded", 3) + "abc" + wire.head("GET", "/guarded", 0));
    parked.join();

    later.complete(Reply.noContent());

    assertThat(wire.read().body()).isEqualTo("3");
    assertThat(wire.read().body()).isEqualTo("0");
    wire.bearer("wrong").post("/guarded", "skipped").expect(ErrorCode.LOGIN_REQUIRED);
    wire.get("/guarded").expect(ErrorCode.LOGIN_REQUIRED);
    assertThat(wire.bearer("slow").post("/guarded", "x".repeat(200_000)).body())
        .isEqualTo("200000");
  }

  @Test
  void aGuardRefusesALargeBodyBeforeItIsSent() throws IOException {
    Wire wire = serve(PATIENT).bearer("wrong").header("Expect", "100-continue");

    wire.write(wire.head("POST", "/guarded", 500_000)).read().expect(ErrorCode.LOGIN_REQUIRED);

    assertThat(wire.readToEnd()).isEmpty();
  }

  @Test
  void aParsedTreeCountsAgainstTheBudget() {
    Wire wire = serve(PATIENT);
    String parts = "[" + "[],".repeat(2000) + "0]";
    wire.post("/tree", parts).expect(200);
    assertThat(wire.post("/tree", "[" + "[],".repeat(4000) + "0]").expect(ErrorCode.TOO_LARGE))
        .contains("larger heap");

    connect().start("/later", "x".repeat(BUDGET / 2));
    parked.join();

    wire.post("/tree", parts).expect(ErrorCode.BUSY);
    wire.post("/tree", "['%s']", parts).expect(200);
  }

  @Test
  void requestsThatTheirClientsLeftCannotPileUp() {
    Wire patient = serve(PATIENT);
    for (int i = 0; i < 16; i++) {
      connect().start("/stalled", "").close();
    }
    await().until(() -> stalled.get() == 16 && server.connections() == 1);
    patient.post("/size", "").expect(200);

    assertThat(patient.post("/stalled", "").expect(ErrorCode.BUSY)).contains("16 requests behind");

    later.complete(Reply.noContent());
    await().until(() -> patient.post("/stalled", "").status() == 204);
  }

  @Test
  void connectionsPastTheLimitAreToldSo() {
    Wire first = serve(new HttpLimits(1, BUDGET, 60_000, 60_000));
    first.post("/size", "").expect(200);

    assertThat(connect().post("/size", "").expect(ErrorCode.BUSY)).contains("1 connections");
    first.post("/size", "").expect(200);
  }

  @Test
  void streamsEventsUntilClosed() throws IOException {
    Wire wire = serve(PATIENT);
    assertThat(wire.get("/events").headers()).containsEntry("content-type", "text/event-stream");

    opened.join().send(7L, "joined", Map.of("text", "a\nb"));
    opened.join().close();

    assertThat(wire.readToEnd()).isEqualTo("id: 7\nevent: joined\ndata: {\"text\":\"a\\nb\"}\n\n");
  }

  @Test
  void aReaderThatFallsBehindIsCutOff() {
    serve(PATIENT).get("/events");
    CompletableFuture<Void> closed = new CompletableFuture<>();
    opened.join().onClose(() -> closed.complete(null));

    String event = "x".repeat(100_000);
    for (int i = 0; i < 500 && !closed.isDone(); i++) {
      opened.join().send(null, null, event);
    }

    assertThat(closed).succeedsWithin(Duration.ofSeconds(30));
    assertThat(opened.join().send(null, null, "late")).isCompletedExceptionally();
  }

  private Wire serve(HttpLimits limits) {
    Router.Handler size = request -> completedFuture(Reply.json(request.body().length));
    Router.Handler name =
        request -> completedFuture(Reply.json(List.of(request.parameter("n"), request.query("q"))));
    Router router =
        new Router()
            .postLarge("/size", Access.PUBLIC, size)
            .postLarge(
                "/tree",
                Access.PUBLIC,
                request -> completedFuture(Reply.json(request.json().size())))
            .postLarge("/stalled", Access.PUBLIC, this::stall)
            .get("/guarded", Access.OWN_CREDENTIAL, size)
            .postLarge("/guarded", Access.OWN_CREDENTIAL, size)
            .guard(route -> route.access() == Access.OWN_CREDENTIAL, this::admit)
            .post("/small", Access.PUBLIC, 1024, size)
            .get("/name/{n}", Access.PUBLIC, name)
            .get("/large", Access.PUBLIC, request -> completedFuture(Reply.json(new int[50_000])))
            .get(
                "/fault",
                Access.PUBLIC,
                request -> CompletableFuture.failedFuture(new IllegalStateException("secret")))
            .get("/later", Access.PUBLIC, this::park)
            .postLarge("/later", Access.PUBLIC, this::park)
            .get(
                "/events",
                Access.PUBLIC,
                request -> completedFuture(Reply.events(opened::complete)));
    Gate open = (access, host, origin, authorization) -> Caller.withoutLogin(true);
    server.serve(router, () -> open, limits, new TestClock());
    return connect();
  }

  private CompletionStage<Reply> park(Request request) {
    request.waitAtMost(60_000, () -> later.complete(Reply.noContent()));
    parked.complete(null);
    return later;
  }

  private CompletionStage<Reply> stall(Request request) {
    stalled.incrementAndGet();
    return later;
  }

  private CompletionStage<?> admit(Request head) {
    if (head.bearer().equals("wrong")) {
      throw ErrorCode.LOGIN_REQUIRED.because("No.");
    }
    parked.complete(null);
    return later.thenRunAsync(() -> {});
  }

  private Wire connect() {
    wires.add(new Wire(server.port()));
    return wires.get(wires.size() - 1);
  }
}
