package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Limits;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes of all layers. Filled before the server starts, and only read afterwards. */
public final class Router {
  /**
   * Checks what only a layer's tables know of a caller, after the {@link Gate} and before the body
   * is read. It is called on an event loop and must not block. Rights may end while the body
   * arrives, so the handler checks them again.
   */
  @FunctionalInterface
  public interface Guard {
    /** Throws or fails with a {@code RollcallException} to refuse. The request's body is empty. */
    CompletionStage<?> admit(Request head);
  }

  /**
   * Answers a route. It is called on an event loop and must not block. A {@code RollcallException},
   * thrown or completed with, becomes its problem document; any other failure is logged as a fault.
   */
  @FunctionalInterface
  public interface Handler {
    CompletionStage<Reply> handle(Request request);
  }

  public static final int SMALL_BODY_BYTES = 32 * 1024;

  record Match(Route route, Map<String, String> parameters) {}

  private record Guarded(Predicate<Route> routes, Guard guard) {}

  private final List<Guarded> guards = new ArrayList<>();
  private final List<Route> routes = new ArrayList<>();
  private final Map<String, Map<String, Match>> literalByMethod = new HashMap<>();
  private final Set<Feature> features = EnumSet.noneOf(Feature.class);
  private String commonHeaders = "";

  /** A layer says that its routes do this. */
  public Router supports(Feature feature) {
    features.add(feature);
    return this;
  }

  public List<Feature> features() {
    return List.copyOf(features);
  }

  public void addToEveryReply(String header, String value) {
    commonHeaders += header + ": " + value + "\r\n";
  }

  String commonHeaders() {
    return commonHeaders;
  }

  public Router get(String path, Access access, Handler handler) {
    return add(new Route("GET", path, access, 0, handler));
  }

  public Router post(String path, Access access, Handler handler) {
    return post(path, access, SMALL_BODY_BYTES, handler);
  }

  /** For a body that carries people's texts, or a long list. */
  public Router postLarge(String path, Access access, Handler handler) {
    return post(path, access, Limits.BODY_BYTES, handler);
  }

  public Router post(String path, Access access, int maxBodyBytes, Handler handler) {
    return add(new Route("POST", path, access, maxBodyBytes, handler));
  }

  private Router add(Route route) {
    routes.add(route);
    if (!route.path().contains("{")) {
      literalByMethod
          .computeIfAbsent(route.method(), method -> new HashMap<>())
          .put(route.path(), new Match(route, Map.of()));
    }
    return this;
  }

  /** Has a guard admit each request to those routes, unless an earlier guard has them. */
  public Router guard(Predicate<Route> which, Guard guard) {
    guards.add(new Guarded(which, guard));
    return this;
  }

  public @Nullable Guard guardOf(Route route) {
    for (Guarded guarded : guards) {
      if (guarded.routes.test(route)) {
        return guarded.guard;
      }
    }
    return null;
  }

  public List<Route> routes() {
    return List.copyOf(routes);
  }

  Match find(String method, String target) {
    Match literal = literalByMethod.getOrDefault(method, Map.of()).get(target);
    return literal != null ? literal : search(method.equals("HEAD") ? "GET" : method, target);
  }

  private Match search(String method, String target) {
    String[] segments = segmentsOf(target);
    Set<String> allowed = new TreeSet<>();
    for (Route route : routes) {
      Map<String, String> parameters = route.match(segments);
      if (parameters != null) {
        if (route.method().equals(method)) {
          return new Match(route, parameters);
        }
        allowed.add(route.method());
      }
    }
    if (allowed.isEmpty()) {
      throw ErrorCode.NOT_FOUND.because(
          "This Rollcall broker has no such route. Check the path: a proxy in front of it must remove its own path prefix.");
    }
    String methods = String.join(", ", allowed);
    throw ErrorCode.METHOD_NOT_ALLOWED.because("Use " + methods + ".").with(Reply.ALLOW, methods);
  }

  // Split before decoding, so that an escaped slash stays within its segment.
  private static String[] segmentsOf(String target) {
    try {
      return Stream.of(new QueryStringDecoder(target).rawPath().split("/", -1))
          .map(segment -> new QueryStringDecoder(segment).path())
          .toArray(String[]::new);
    } catch (IllegalArgumentException e) {
      throw ErrorCode.BAD_REQUEST.because(
          "The path has a broken percent escape. Write a % as %25.", e);
    }
  }
}
