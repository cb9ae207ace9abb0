package dev.rollcall.tools.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Limits;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.ErrorCodes;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCRequest;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCResponse;
import io.modelcontextprotocol.spec.McpServerSession;
import io.modelcontextprotocol.spec.McpServerTransport;
import io.modelcontextprotocol.spec.McpServerTransportProvider;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
  private final Map<Object, Batch> batchById = new ConcurrentHashMap<>();
  private @Nullable McpServerSession session;
  private volatile boolean initialized;

  private record Answer(JSONRPCResponse response, Consumer<Boolean> listener) {}

  private static final class Batch {
    final Set<Object> open = ConcurrentHashMap.newKeySet();
    private final List<Answer> answers = new ArrayList<>();

    /** Returns all the answers with the last request's, and none before. */
    synchronized List<Answer> add(Object id, List<Answer> unlessCancelled) {
      answers.addAll(unlessCancelled);
      open.remove(id);
      return open.isEmpty() ? answers : List.of();
    }
  }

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
        acceptLine(line, observer);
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

  boolean isWanted(@Nullable Object requestId) {
    return requestId == null || wantedById.getOrDefault(requestId, true);
  }

  /** Tells the listener whether this result was written while the host still wanted it. */
  <T> T track(T result, Consumer<Boolean> listener) {
    tracked.put(result, listener);
    return result;
  }

  private void acceptLine(ByteArrayOutputStream line, Consumer<JSONRPCRequest> observer)
      throws IOException {
    if (line.size() > Limits.BODY_BYTES) {
      refuse(ErrorCodes.INVALID_REQUEST, "A request may be 4 MiB at most.");
      return;
    }
    String text = line.toString(UTF_8);
    if (text.isBlank()) {
      return;
    }
    if (text.stripLeading().startsWith("[")) {
      acceptBatch(text, observer);
    } else {
      accept(parse(text), observer);
    }
  }

  /** Revision 2025-03-26 allows several messages on a line, and wants their answers on one. */
  private void acceptBatch(String text, Consumer<JSONRPCRequest> observer) throws IOException {
    List<JSONRPCMessage> messages = new ArrayList<>();
    try {
      for (Object each : json.readValue(text, Object[].class)) {
        messages.add(McpSchema.deserializeJsonRpcMessage(json, json.writeValueAsString(each)));
      }
    } catch (IOException | RuntimeException e) {
      messages.clear();
    }
    if (messages.isEmpty()) {
      accept(null, observer);
    }
    Batch batch = new Batch();
    for (JSONRPCMessage message : messages) {
      if (message instanceof JSONRPCRequest request && batch.open.add(request.id())) {
        batchById.put(request.id(), batch);
      }
    }
    for (JSONRPCMessage message : messages) {
      accept(message, observer);
    }
  }

  private @Nullable JSONRPCMessage parse(String text) {
    try {
      return McpSchema.deserializeJsonRpcMessage(json, text);
    } catch (IOException | RuntimeException e) {
      return null;
    }
  }

  private void accept(@Nullable JSONRPCMessage message, Consumer<JSONRPCRequest> observer)
      throws IOException {
    if (message == null) {
      refuse(ErrorCodes.PARSE_ERROR, "The line is not a JSON-RPC message.");
      return;
    }
    if (message instanceof JSONRPCRequest request) {
      if (!initialized && !request.method().equals(McpSchema.METHOD_INITIALIZE)) {
        send(beforeHandshake(request));
        return;
      }
      wantedById.put(request.id(), true);
      observer.accept(request);
      // Only now, so that no notification of what the observer set up precedes the handshake.
      initialized = true;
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

  /**
   * Revision 2026-07-28 has no handshake, and the SDK would leave its clients waiting. They fall
   * back on any error but that revision's own, such as its "unsupported version".
   */
  private JSONRPCResponse beforeHandshake(JSONRPCRequest request) {
    if (request.method().equals(McpSchema.METHOD_PING)) {
      return JSONRPCResponse.result(request.id(), Map.of());
    }
    String why =
        "Begin with initialize. Rollcall speaks MCP " + String.join(", ", protocolVersions()) + ".";
    return JSONRPCResponse.error(
        request.id(), new JSONRPCResponse.JSONRPCError(ErrorCodes.METHOD_NOT_FOUND, why, null));
  }

  /** The SDK has no form for an error whose request is unknown. */
  private void refuse(int code, String why) throws IOException {
    write("{\"jsonrpc\":\"2.0\",\"error\":{\"code\":%d,\"message\":\"%s\"}}".formatted(code, why));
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
    return Mono.fromCallable(
            () -> {
              send(message);
              return true;
            })
        .then();
  }

  private void send(JSONRPCMessage message) throws IOException {
    if (!(message instanceof JSONRPCResponse response)) {
      write(json.writeValueAsString(message));
      return;
    }
    Consumer<Boolean> listener =
        Objects.requireNonNullElse(tracked.remove(response.result()), written -> {});
    Batch batch = batchById.remove(response.id());
    List<Answer> due = new ArrayList<>();
    if (Objects.equals(wantedById.remove(response.id()), false)) {
      listener.accept(false);
    } else {
      due.add(new Answer(response, listener));
    }
    if (batch != null) {
      due = batch.add(response.id(), due);
    }
    boolean written = false;
    try {
      if (!due.isEmpty()) {
        List<JSONRPCResponse> responses = due.stream().map(Answer::response).toList();
        write(json.writeValueAsString(batch == null ? response : responses));
        written = true;
      }
    } finally {
      for (Answer answer : due) {
        answer.listener().accept(written);
      }
    }
  }

  @Override
  public <T> T unmarshalFrom(Object data, TypeRef<T> type) {
    return json.convertValue(data, type);
  }

  @Override
  public Mono<Void> notifyClients(String method, Object params) {
    return initialized
        ? Objects.requireNonNull(session).sendNotification(method, params)
        : Mono.empty();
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
