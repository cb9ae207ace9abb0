package dev.rollcall.broker.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** GitHub's and GitLab's routes on loopback, as their docs describe them, for {@code acme/shop}. */
public final class CodeHostStub implements AfterEachCallback {
  public record Answer(int status, String body, String... headers) {}

  private static final List<String> FLAGS = List.of("pull", "triage", "push", "maintain", "admin");
  private static final Answer NOT_FOUND = new Answer(404, "{'message':'Not Found'}");

  /** By token, which is also the login: a GitHub flag or a GitLab level; empty for no access. */
  public final Map<String, String> access = new ConcurrentHashMap<>();

  /** Answers that take the place of the usual ones, by path; {@code *} stands for all. */
  public final Map<String, Answer> overrides = new ConcurrentHashMap<>();

  public final List<String> paths = new CopyOnWriteArrayList<>();
  public volatile boolean isPrivate = true;
  public volatile long repoId = 7;

  /** The name of the repository. Once it is another, {@code acme/shop} is a namesake's. */
  public volatile String name = "acme/shop";

  private final HttpServer server;

  public CodeHostStub() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::serve);
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void afterEach(ExtensionContext test) {
    server.stop(0);
  }

  private void serve(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getRawPath();
    String token =
        exchange.getRequestHeaders().getFirst("Authorization").substring("Bearer ".length());
    Answer answer =
        overrides.getOrDefault(
            "*", overrides.getOrDefault(path, usual(path.replaceFirst("^/gitlab/", "/"), token)));
    paths.add(path);
    for (int i = 0; i < answer.headers().length; i += 2) {
      exchange.getResponseHeaders().add(answer.headers()[i], answer.headers()[i + 1]);
    }
    byte[] body = answer.body().replace('\'', '"').getBytes(UTF_8);
    exchange.getResponseHeaders().add("Connection", "close");
    exchange.sendResponseHeaders(answer.status(), body.length);
    try (exchange) {
      exchange.getResponseBody().write(body);
    }
  }

  private Answer usual(String path, String token) {
    String level = access.get(token);
    int id = token.hashCode() & 0xffff;
    if (level == null) {
      return new Answer(401, "{'message':'Bad credentials'}");
    } else if (path.equals("/user") || path.equals("/api/v4/user")) {
      return new Answer(
          200,
          "{'id':%d,'%s':'%s'}".formatted(id, path.equals("/user") ? "login" : "username", token));
    } else if (level.isEmpty()) {
      return NOT_FOUND;
    }
    String encoded = name.replace("/", "%2F");
    String flags =
        FLAGS.stream()
            .map(flag -> "'" + flag + "':" + (FLAGS.indexOf(flag) <= FLAGS.indexOf(level)))
            .collect(Collectors.joining(","));
    String repo = "{'id':%d,'full_name':'%s','private':%b,'permissions':{%s}}";
    String project = "/api/v4/projects/(" + encoded + "|" + repoId + ")";
    if (path.equals("/repos/" + name) || path.equals("/repositories/" + repoId)) {
      return new Answer(200, repo.formatted(repoId, name, isPrivate, flags));
    } else if (path.equals("/repos/acme/shop")) {
      return new Answer(200, repo.formatted(repoId + 1, "acme/shop", false, ""));
    } else if (path.matches(project + "/members/all/" + id)) {
      return new Answer(200, "{'id':%d,'access_level':%s}".formatted(id, level));
    }
    return path.matches(project)
        ? new Answer(
            200, "{'id':%d,'path_with_namespace':'%s','permissions':null}".formatted(repoId, name))
        : NOT_FOUND;
  }
}
