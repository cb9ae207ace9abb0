package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.cli.Units;
import java.io.IOException;
import java.io.InputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the page's files, which hold no data, to this machine, and its calls to those let in. */
final class PageServer implements AutoCloseable {
  private static final String CALLS = "/api/";

  // Any port, so that an SSH tunnel works. No other site can make one of these names its own.
  private static final Pattern OWN_HOST =
      Pattern.compile("(127\\.0\\.0\\.1|localhost|\\[::1])(:\\d{1,5})?");
  private static final Pattern FILE =
      Pattern.compile("/(?:views/|styles/)?[a-z-]+\\.(html|css|js|svg)");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");
  private static final Map<String, String> GUARDS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'; trusted-types 'none'",
          "Cross-Origin-Opener-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "no-referrer",
          "Cache-Control",
          "no-store");

  /** What the page may ask for. Its result is sent as JSON, unless it is a {@link Download}. */
  interface PageCall {
    Object answer(JsonNode request);
  }

  private sealed interface Answer {}

  private record Document(int status, String type, byte[] body) implements Answer {}

  private record Saved(Download download) implements Answer {}

  private final PageKeys keys;
  private final Map<String, PageCall> calls;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  PageServer(int port, PageKeys keys, Map<String, PageCall> calls) throws IOException {
    this.keys = keys;
    this.calls = calls;
    try {
      server =
          HttpServer.create(
              new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port), 0);
    } catch (BindException e) {
      throw ErrorCode.CANNOT_LISTEN.because(
          "Cannot listen on port " + port + ": " + e.getMessage() + ". Choose another --port.", e);
    }
    server.createContext("/", this::serve);
    server.setExecutor(threads);
    server.start();
  }

  /** The token is in the fragment, which a browser sends to nobody. */
  String link(String token) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/#token=" + token;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdown();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Answer answer = answer(exchange);
      GUARDS.forEach(exchange.getResponseHeaders()::set);
      if (answer instanceof Document document) {
        send(document, exchange);
      } else if (answer instanceof Saved saved) {
        send(saved.download(), exchange);
      }
    }
  }

  private static void send(Document document, HttpExchange exchange) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", document.type() + "; charset=utf-8");
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(document.status(), -1);
    } else {
      exchange.sendResponseHeaders(document.status(), document.body().length);
      exchange.getResponseBody().write(document.body());
    }
  }

  /** Whatever it holds and is called, no browser takes it for something to show. */
  private static void send(Download download, HttpExchange exchange) throws IOException {
    try (download) {
      exchange.getResponseHeaders().set("Content-Type", "application/octet-stream");
      exchange.getResponseHeaders().set("Content-Disposition", "attachment");
      long size = Files.size(download.file());
      exchange.sendResponseHeaders(200, size == 0 ? -1 : size);
      Files.copy(download.file(), exchange.getResponseBody());
    }
  }

  private Answer answer(HttpExchange exchange) throws IOException {
    try {
      requireOwnOrigin(exchange.getRequestHeaders());
      String path = exchange.getRequestURI().getRawPath();
      if (path.startsWith(CALLS)) {
        Object result = call(path.substring(CALLS.length()), exchange);
        return result instanceof Download download
            ? new Saved(download)
            : new Document(200, "application/json", Json.bytes(result));
      }
      return file(path.equals("/") ? "/index.html" : path);
    } catch (RuntimeException failure) {
      RollcallException problem = Failures.asProblem(failure);
      Object document = problem.with("detail", Audience.PERSON.explain(problem)).problem();
      return new Document(
          problem.code().httpStatus(), "application/problem+json", Json.bytes(document));
    }
  }

  private static void requireOwnOrigin(Headers headers) {
    String host = String.valueOf(headers.getFirst("Host"));
    String origin = headers.getFirst("Origin");
    if (!OWN_HOST.matcher(host).matches() || (origin != null && !origin.equals("http://" + host))) {
      throw ErrorCode.UNKNOWN_HOST.because(
          "The dashboard answers only its own page, at 127.0.0.1 or localhost. Open the link that `rollcall dashboard` printed.");
    }
  }

  private Object call(String name, HttpExchange exchange) throws IOException {
    if (name.equals("enter")) {
      return Map.of("key", keys.enter(Json.text(body(exchange), "token")));
    }
    keys.require(exchange.getRequestHeaders().getFirst("Authorization"));
    PageCall call = calls.get(name);
    if (call == null) {
      throw notFound();
    }
    return call.answer(body(exchange));
  }

  private static JsonNode body(HttpExchange exchange) throws IOException {
    if (!exchange.getRequestMethod().equals("POST")) {
      exchange.getResponseHeaders().set("Allow", "POST");
      throw ErrorCode.METHOD_NOT_ALLOWED.because("Use POST for a call.");
    }
    byte[] body = exchange.getRequestBody().readNBytes(Limits.BODY_BYTES + 1);
    if (body.length > Limits.BODY_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "A message may be " + Units.size(Limits.TEXT_BYTES) + " at most.");
    }
    return Json.parse(body);
  }

  private static Answer file(String path) throws IOException {
    Matcher name = FILE.matcher(path);
    try (InputStream in =
        name.matches() ? PageServer.class.getResourceAsStream("page" + path) : null) {
      if (in == null) {
        throw notFound();
      }
      return new Document(200, Objects.requireNonNull(TYPES.get(name.group(1))), in.readAllBytes());
    }
  }

  private static RollcallException notFound() {
    return ErrorCode.NOT_FOUND.because(
        "The dashboard has no such page. Open the link that `rollcall dashboard` printed.");
  }
}
