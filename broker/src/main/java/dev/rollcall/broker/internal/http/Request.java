package dev.rollcall.broker.internal.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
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
  /** A node with its list or map, or a name with its entry. Two bytes of text can make one. */
  private static final int BYTES_PER_PART = 128;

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
    reserve(parsedBytes(body));
    return Json.parse(body);
  }

  public <T> T json(Class<T> type) {
    reserve(parsedBytes(body));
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

  /**
   * How much heap JSON will take as a tree. It errs on the high side, and the text need not be
   * valid.
   */
  private static long parsedBytes(byte[] json) {
    long parts = 1;
    boolean inString = false;
    int at = 0;
    while (at < json.length) {
      byte next = json[at++];
      if (next == 0) {
        // The parser also reads UTF-16 and UTF-32, whose quotes cannot be told byte by byte.
        return (long) json.length * BYTES_PER_PART;
      } else if (next == '"') {
        inString = !inString;
      } else if (inString) {
        at += next == '\\' ? 1 : 0;
      } else if (next == '[' || next == '{' || next == ',' || next == ':') {
        parts++;
      }
    }
    return parts * BYTES_PER_PART + (long) json.length * Character.BYTES;
  }
}
