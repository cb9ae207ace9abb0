package dev.rollcall.broker.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An immutable answer: a status with a body of known length, or a stream of events. */
public final class Reply {
  /** A body that writes itself, so that large ones are copied only once. */
  public interface Body {
    int length();

    void writeTo(ByteBuf out);
  }

  private record Bytes(byte[] content) implements Body {
    @Override
    public int length() {
      return content.length;
    }

    @Override
    public void writeTo(ByteBuf out) {
      out.writeBytes(content);
    }
  }

  public static final String JSON = "application/json";

  /** The member of a 405 problem that lists the methods. */
  static final String ALLOW = "allow";

  private static final Body EMPTY = new Bytes(new byte[0]);
  private static final Reply NO_CONTENT = new Reply(204, "", EMPTY, null);

  private final int status;
  private final String headers;
  private final Body body;
  private final @Nullable Consumer<EventStream> onOpen;

  private Reply(int status, String headers, Body body, @Nullable Consumer<EventStream> onOpen) {
    this.status = status;
    this.headers = headers;
    this.body = body;
    this.onOpen = onOpen;
  }

  public static Reply noContent() {
    return NO_CONTENT;
  }

  /** 200, with a record, map, list or tree as JSON. */
  public static Reply json(Object value) {
    return json(200, value);
  }

  public static Reply json(int status, Object value) {
    return of(status, JSON, Json.bytes(value));
  }

  public static Reply of(int status, String contentType, byte[] body) {
    return of(status, contentType, new Bytes(body));
  }

  public static Reply of(int status, String contentType, Body body) {
    return new Reply(status, "Content-Type: " + contentType + "\r\n", body, null);
  }

  /** Server-sent events. {@code onOpen} is called on an event loop, even if the client has left. */
  public static Reply events(Consumer<EventStream> onOpen) {
    String headers =
        "Content-Type: text/event-stream\r\nCache-Control: no-store\r\nX-Accel-Buffering: no\r\n";
    return new Reply(200, headers, EMPTY, onOpen);
  }

  static Reply problem(RollcallException refusal) {
    int status = refusal.code().httpStatus();
    Reply reply = of(status, "application/problem+json", Json.bytes(refusal.problem()));
    return switch (status) {
      case 401 -> reply.withHeader("WWW-Authenticate", "Bearer");
      case 405 -> reply.withHeader("Allow", String.valueOf(refusal.extras().get(ALLOW)));
      default -> reply;
    };
  }

  public Reply withHeader(String name, String value) {
    if (value.chars().anyMatch(c -> c < ' ' || c > '~')) {
      throw new IllegalArgumentException("The value of " + name + " is not printable ASCII");
    }
    return new Reply(status, headers + name + ": " + value + "\r\n", body, onOpen);
  }

  /** For a secret, or what is soon out of date. */
  public Reply uncached() {
    return withHeader("Cache-Control", "no-store");
  }

  int length() {
    return body.length();
  }

  @Nullable Consumer<EventStream> onOpen() {
    return onOpen;
  }

  /** Head and body in one buffer, and so in one system call. */
  ByteBuf encode(ByteBufAllocator allocator, String moreHeaders, boolean withBody) {
    StringBuilder head = new StringBuilder(192).append("HTTP/1.1 ").append(status).append(' ');
    head.append(HttpResponseStatus.valueOf(status).reasonPhrase()).append("\r\n");
    if (status != 204 && onOpen == null) {
      head.append("Content-Length: ").append(body.length()).append("\r\n");
    }
    byte[] bytes =
        head.append(headers).append(moreHeaders).append("\r\n").toString().getBytes(US_ASCII);
    ByteBuf out = allocator.ioBuffer(bytes.length + body.length()).writeBytes(bytes);
    if (withBody) {
      body.writeTo(out);
    }
    return out;
  }
}
