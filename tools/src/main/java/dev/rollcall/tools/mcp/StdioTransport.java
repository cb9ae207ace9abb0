package dev.rollcall.tools.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Limits;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.ErrorCodes;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCRequest;
import io.modelcontextprotocol.spec.McpServerSession;
import io.modelcontextprotocol.spec.McpServerTransport;
import io.modelcontextprotocol.spec.McpServerTransportProvider;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * MCP over stdio. Unlike the SDK's own transport, it reads on after a bad line, says when the input
 * has ended, and first lets the calls in progress answer.
 */
final class StdioTransport implements McpServerTransportProvider, McpServerTransport {
  private static final Logger LOG = LoggerFactory.getLogger(StdioTransport.class);
  private static final long LAST_ANSWERS_MS = 5000;

  private final McpJsonMapper json;
  private final OutputStream out;
  private final Phaser inProgress = new Phaser(1);
  private final Map<Object, Consumer<Boolean>> tracked =
      Collections.synchronizedMap(new IdentityHashMap<>());
  private final Map<Object, Boolean> wantedById = new ConcurrentHashMap<>();
  private @Nullable McpServerSession session;

  StdioTransport(McpJsonMapper json, OutputStream out) {
    this.json = json;
    this.out = out;
  }

  /** Serves until the input ends. The observer sees each request before the SDK does. */
  void serve(InputStream input, Consumer<JSONRPCRequest> observer)
      throws IOException, InterruptedException {
    InputStream in = new BufferedInputStream(input);
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next >= 0 || line.size() > 0; next = in.read()) {
      if (next == '\n' || next < 0) {
        accept(line, observer);
        line = new ByteArrayOutputStream();
      } else if (line.size() <= Limits.BODY_BYTES) {
        line.write(next);
      }
    }
    try {
      inProgress.awaitAdvanceInterruptibly(
          inProgress.arrive(), LAST_ANSWERS_MS, TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      LOG.debug("Leaving a call unanswered", e);
    }
  }

  /** Tells the listener whether this result was written while the host still wanted it. */
  <T> T track(T result, Consumer<Boolean> listener) {
    tracked.put(result, listener);
    return result;
  }

  private void accept(ByteArrayOutputStream line, Consumer<JSONRPCRequest> observer)
      throws IOException {
    if (line.size() > Limits.BODY_BYTES) {
      refuse(ErrorCodes.INVALID_REQUEST, "A request may be 4 MiB at most.");
      return;
    }
    String text = line.toString(UTF_8);
    if (text.isBlank()) {
      return;
    }
    JSONRPCMessage message;
    try {
      message = McpSchema.deserializeJsonRpcMessage(json, text);
    } catch (IOException | RuntimeException e) {
      refuse(ErrorCodes.PARSE_ERROR, "The line is not a JSON-RPC message.");
      return;
    }
    if (message instanceof JSONRPCRequest request) {
      wantedById.put(request.id(), true);
      observer.accept(request);
    } else if (message instanceof McpSchema.JSONRPCNotification note
        && note.method().equals("notifications/cancelled")
        && note.params() instanceof Map<?, ?> params
        && params.get("requestId") != null) {
      wantedById.replace(params.get("requestId"), false);
    }
    inProgress.register();
    Objects.requireNonNull(session)
        .handle(message)
        .doFinally(how -> inProgress.arriveAndDeregister())
        .subscribe(null, failure -> LOG.debug("A message went unanswered", failure));
  }

  /** The SDK has no form for an error whose request is unknown. */
  private void refuse(int code, String why) throws IOException {
    write(
        "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":%d,\"message\":\"%s\"}}"
            .formatted(code, why));
  }

  private synchronized void write(String line) throws IOException {
    out.write((line + "\n").getBytes(UTF_8));
    out.flush();
  }

  @Override
  public void setSessionFactory(McpServerSession.Factory factory) {
    session = factory.create(this);
  }

  @Override
  public Mono<Void> sendMessage(JSONRPCMessage message) {
    return Mono.fromCallable(() -> send(message)).then();
  }

  private boolean send(JSONRPCMessage message) throws IOException {
    Consumer<Boolean> listener = null;
    boolean wanted = true;
    if (message instanceof McpSchema.JSONRPCResponse response) {
      listener = tracked.remove(response.result());
      wanted = !Boolean.FALSE.equals(wantedById.remove(response.id()));
    }
    boolean delivered = false;
    try {
      write(json.writeValueAsString(message));
      delivered = wanted;
    } finally {
      if (listener != null) {
        listener.accept(delivered);
      }
    }
    return delivered;
  }

  @Override
  public <T> T unmarshalFrom(Object data, TypeRef<T> type) {
    return json.convertValue(data, type);
  }

  @Override
  public Mono<Void> notifyClients(String method, Object params) {
    return Objects.requireNonNull(session).sendNotification(method, params);
  }

  @Override
  public List<String> protocolVersions() {
    return McpServerTransportProvider.super.protocolVersions();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.empty();
  }

  @Override
  public void close() {}
}
