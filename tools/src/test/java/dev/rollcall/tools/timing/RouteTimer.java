package dev.rollcall.tools.timing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.RelayUrl;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.ObjDoubleConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Passes a broker's bytes on, and times each request from its last byte to its reply's first. So
 * routes are timed with the bodies that the library really sends.
 */
final class RouteTimer implements AutoCloseable {
  private static final Pattern REQUEST = Pattern.compile("(GET|POST) /[^ ?]*");

  private record Sent(String line, long nanos) {}

  private final ServerSocket door = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private volatile ObjDoubleConsumer<String> listener = (line, millis) -> {};

  RouteTimer() throws IOException {}

  RelayUrl url() {
    return RelayUrl.parse("http://127.0.0.1:" + door.getLocalPort());
  }

  void forwardTo(int port) {
    threads.submit(
        () -> {
          while (true) {
            connect(door.accept(), new Socket(door.getInetAddress(), port));
          }
        });
  }

  /** From now on, files each request under its route in {@code openapi.json}. Returns those. */
  Set<String> record(Site site, Timings timings) {
    Map<String, Pattern> routes = new TreeMap<>();
    JsonNode paths = site.relay.call(Relay.Call.get("/openapi.json"), JsonNode.class).get("paths");
    paths.forEachEntry(
        (path, methods) ->
            Stream.of("GET", "POST")
                .filter(method -> methods.has(method.toLowerCase(Locale.ROOT)))
                .map(method -> method + " " + path)
                .forEach(
                    route ->
                        routes.put(route, Pattern.compile(route.replaceAll("\\{\\w+}", "[^/]+")))));
    Map<String, Optional<String>> seen = new ConcurrentHashMap<>();
    listener =
        (line, millis) ->
            seen.computeIfAbsent(
                    line,
                    first ->
                        routes.keySet().stream()
                            .filter(route -> routes.get(route).matcher(line).matches())
                            .findFirst())
                .ifPresent(route -> timings.add(route, site, millis));
    return routes.keySet();
  }

  @Override
  public void close() throws IOException {
    door.close();
    threads.shutdownNow();
  }

  private void connect(Socket client, Socket broker) {
    AtomicReference<Sent> open = new AtomicReference<>();
    copy(
        client,
        broker,
        start -> {
          Matcher line = REQUEST.matcher(start);
          long now = System.nanoTime();
          open.updateAndGet(
              sent ->
                  line.lookingAt()
                      ? new Sent(line.group(), now)
                      : sent == null ? null : new Sent(sent.line, now));
        });
    copy(
        broker,
        client,
        start -> {
          Sent sent = open.getAndSet(null);
          if (sent != null && start.startsWith("HTTP/1.1 2")) {
            listener.accept(sent.line, (System.nanoTime() - sent.nanos) / 1e6);
          }
        });
  }

  private void copy(Socket from, Socket to, Consumer<String> reader) {
    threads.submit(
        () -> {
          try (from;
              to) {
            to.setTcpNoDelay(true);
            byte[] bytes = new byte[1 << 16];
            for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
              reader.accept(new String(bytes, 0, Math.min(count, 200), ISO_8859_1));
              to.getOutputStream().write(bytes, 0, count);
            }
          }
          return null;
        });
  }
}
