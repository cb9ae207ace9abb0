package dev.rollcall.broker.internal.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.json.ParsedSize;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A whole request that has passed its route's access check. */
public final class Request {
  private final HttpRequest head;
  private final Map<String, String> parameters;
  private final Caller caller;
  private final byte[] body;
  private final MemoryBudget.Share memory;
  private final HttpConnection connection;

  Request(Incoming.Admitted admitted, byte[] body, HttpConnection connection) {
    this.head = admitted.head();
    this.parameters = admitted.match().parameters();
    this.caller = admitted.caller();
    this.memory = admitted.upload().memory;
    this.body = body;
    this.connection = connection;
  }

  public Caller caller() {
    return caller;
  }

  /** The path segment that {@code {name}} matched. */
  public String parameter(String name) {
    return requireNonNull(parameters.get(name), name);
  }

  public @Nullable String query(String name) {
    try {
      List<String> values = new QueryStringDecoder(head.uri()).parameters().get(name);
      return values == null ? null : values.get(0);
    } catch (IllegalArgumentException e) {
      throw ErrorCode.BAD_REQUEST.because(
          "The query has a broken percent escape. Write a % as %25.", e);
    }
  }

  public @Nullable String header(String name) {
    return head.headers().get(name);
  }

  public @Nullable String bearer() {
    return Gate.bearer(head.headers().get(HttpHeaderNames.AUTHORIZATION));
  }

  public byte[] body() {
    return body;
  }

  /**
   * Counts what a handler makes of the body against the memory budget, and throws if it is full.
   */
  public void reserve(long bytes) {
    memory.add(bytes);
  }

  public JsonNode json() {
    reserve(ParsedSize.of(body));
    return Json.parse(body);
  }

  public <T> T json(Class<T> type) {
    reserve(ParsedSize.of(body));
    return Json.parse(body, type);
  }

  /** Whether the other end of the socket is on this machine, as a proxy or tunnel may be. */
  public boolean isLoopback() {
    return connection.isLoopback();
  }

  public boolean isTls() {
    return connection.isTls();
  }

  /**
   * For long polls; call it before the handler returns. Unless the reply comes first, {@code
   * giveUp} runs once, when the time is up, the client leaves or the server stops. It must complete
   * the reply.
   */
  public void waitAtMost(long millis, Runnable giveUp) {
    connection.waitAtMost(millis, giveUp);
  }
}
