package dev.rollcall.broker.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one socket, one request at a time, so that pipelined replies keep their order. Every state
 * but {@code HANDLING} has a deadline. Owned by the socket's event loop.
 */
final class HttpConnection extends ChannelInboundHandlerAdapter {
  private enum State {
    IDLE,
    RECEIVING,
    HANDLING,
    REPLYING,
    STREAMING,
    CLOSING
  }

  /** The event by which the server asks a connection to finish its request and close. */
  static final Object STOP = new Object();

  private static final Logger LOG = LoggerFactory.getLogger(HttpConnection.class);
  private static final byte[] CONTINUE = "HTTP/1.1 100 Continue\r\n\r\n".getBytes(US_ASCII);

  /** A body must move this many bytes in each {@code stallMs}. */
  private static final int STRIDE_BYTES = 64 * 1024;

  private final HttpServer.Shared server;
  private final SocketChannel channel;
  private final Gate gate;
  private final Deadline deadline;
  private final Queue<Object> pipelined = new ArrayDeque<>(0);

  private State state = State.IDLE;
  private boolean welcome;
  private boolean keepAlive;
  private boolean wantsBody = true;
  private boolean stopping;
  private boolean resuming;
private boolean progressed;
  private @Nullable Incoming incoming;
  private @Nullable Runnable giveUp;

  /** A request whose head has arrived. */
  private sealed interface Incoming {}

  private record Admitted(HttpRequest head, Router.Match match, Caller caller, Upload upload)
      implements Incoming {}

  private record Refused(RollcallException reason) implements Incoming {}

  HttpConnection(HttpServer.Shared server, SocketChannel channel) {
    this.server = server;
    this.channel = channel;
    this.gate = server.gates().get();
    this.deadline = new Deadline(channel.eventLoop(), this::expire);
    deadline.expireIn(server.limits().idleMs() / 4);
  }

  boolean isLoopback() {
    return channel.remoteAddress().getAddress().isLoopbackAddress();
  }

  boolean isTls() {
    return channel.pipeline().get(SslHandler.class) != null;
  }

  void waitAtMost(long millis, Runnable action) {
    giveUp = action;
    deadline.expireIn(stopping ? 0 : millis);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object part) {
    if (state == State.HANDLING || state == State.REPLYING) {
      // Reading stops only for a client that pipelines, since it hides the others' disconnects.
      pipelined.add(part);
      channel.config().setAutoRead(false);
    } else {
      receive(part);
    }
  }

  /** Most requests arrive in one read, and never need a deadline for their body. */
@Override
public void channelReadComplete(ChannelHandlerContext context) {
awaitRestOfBody();
}

@Override public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (STOP.equals(event)) {
      stopping = true;
      if (state == State.HANDLING) {
        stopWaiting();
      } else if (state != State.REPLYING) {
        channel.close();
      }
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    state = State.CLOSING;
    deadline.cancel();
    dropIncoming();
    dropPipelined();
    stopWaiting();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    boolean clientsDoing = failure instanceof IOException || failure instanceof DecoderException;
    if (!clientsDoing) {
      LOG.error("A connection failed", failure);
    }
    channel.close();
  }

  private void receive(Object part) {
    try {
      if (state == State.IDLE && part instanceof HttpRequest head) {
        receiveHead(head);
      }
      if (state == State.RECEIVING && part instanceof HttpContent content) {
        receiveContent(content);
      }
    } catch (RollcallException refusal) {
      refuseAndClose(refusal);
    } finally {
      ReferenceCountUtil.release(part);
    }
  }

  private void receiveHead(HttpRequest head) {
    wantsBody = !head.method().equals(HttpMethod.HEAD);
    requireWellFormed(head.decoderResult().cause());
    if (!welcome) {
      server.requireRoom();
      welcome = true;
    }
    keepAlive = head.protocolVersion().isKeepAliveDefault() && HttpUtil.isKeepAlive(head);
    long declared =
        HttpUtil.isTransferEncodingChunked(head) ? -1 : HttpUtil.getContentLength(head, 0L);
    boolean asksFirst = HttpUtil.is100ContinueExpected(head);
    try {
      incoming = admit(head, declared);
    } catch (RollcallException refusal) {
      // A short body is cheaper to skip than a connection is to replace.
      if (asksFirst || declared < 0 || declared > STRIDE_BYTES) {
        throw refusal;
      }
      incoming = new Refused(refusal);
    }
    state = State.RECEIVING;
progressed = true;
    if (asksFirst) {
      channel.writeAndFlush(Unpooled.wrappedBuffer(CONTINUE));
    }
  }

  private Admitted admit(HttpRequest head, long declaredBytes) {
    Router.Match match = server.router().find(head.method().name(), head.uri());
    HttpHeaders headers = head.headers();
    Caller caller =
        gate.admit(
            match.route().access(),
            headers.get(HttpHeaderNames.HOST),
            headers.get(HttpHeaderNames.ORIGIN),
            headers.get(HttpHeaderNames.AUTHORIZATION));
    return new Admitted(
        head, match, caller, new Upload(server.budget(), match.route(), declaredBytes));
  }

  private void receiveContent(HttpContent content) {
    requireWellFormed(content.decoderResult().cause());
    boolean last = content instanceof LastHttpContent;
    if (incoming instanceof Admitted request) {
      int strides = request.upload.length() / STRIDE_BYTES;
      request.upload.add(content.content());
      progressed |= request.upload.length() / STRIDE_BYTES > strides;
if (last) {
handle(request);
}
    } else if (last && incoming instanceof Refused refused) {
      incoming = null;
      send(server.refusals().reply(refused.reason), 0);
    }
  }

  private void awaitRestOfBody() {
if (state == State.RECEIVING && progressed) {
progressed = false;
deadline.expireIn(server.limits().stallMs());
}
}

private static void requireWellFormed(@Nullable Throwable complaint) {
    if (complaint instanceof TooLongFrameException) {
      throw ErrorCode.TOO_LARGE.because(
          "The request line and the headers may each have " + HttpServer.HEAD_BYTES + " bytes.");
    } else if (complaint != null) {
      throw ErrorCode.BAD_REQUEST.because("That is not a well-formed HTTP/1.1 request.");
    }
  }

  private void handle(Admitted admitted) {
    incoming = null;
    state = State.HANDLING;
    Route route = admitted.match.route();
    Upload upload = admitted.upload;
    Request request =
        new Request(
            admitted.head, admitted.match.parameters(), admitted.caller, upload.finish(), this);
    CompletionStage<Reply> pending;
    try {
      pending = route.handler().handle(request);
    } catch (RuntimeException e) {
      pending = CompletableFuture.failedFuture(e);
    }
    pending.whenComplete(
        (reply, failure) -> {
          upload.release();
          answer(failure == null ? reply : problem(route, failure));
        });
  }

  private Reply problem(Route route, Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof RollcallException refusal) {
      return server.refusals().reply(refusal);
    }
    LOG.error("{} {} failed", route.method(), route.path(), cause);
    return server.refusals().reply(ErrorCode.INTERNAL.because("The broker's log has the details."));
  }

  /** Called on any thread. Charging here keeps replies from piling up before a busy event loop. */
  private void answer(Reply reply) {
    int charge = BufferBudget.charge(reply.length());
    if (!server.budget().tryTake(charge)) {
      answer(server.refusals().reply(server.budget().exhausted()));
    } else if (channel.eventLoop().inEventLoop()) {
      send(reply, charge);
    } else {
      channel.eventLoop().execute(() -> send(reply, charge));
    }
  }

  private void send(Reply reply, int charge) {
    giveUp = null;
    Consumer<EventStream> onOpen = reply.onOpen();
    if (onOpen != null) {
      stream(reply, onOpen);
    } else if (state == State.CLOSING) {
      server.budget().giveBack(charge);
    } else {
      state = State.REPLYING;
      keepAlive &= !stopping;
      ChannelFuture written = write(reply);
if (written.isDone()) {
replied(written.isSuccess(), charge);
} else {
deadline.expireIn(server.limits().stallMs() * (1 + reply.length() / (8 * STRIDE_BYTES)));
written.addListener(result -> replied(result.isSuccess(), charge));
}
    }
  }

  private ChannelFuture write(Reply reply) {
    String headers =
        keepAlive ? server.date().get() : server.date().get() + "Connection: close\r\n";
    return channel.writeAndFlush(reply.encode(channel.alloc(), headers, wantsBody));
  }

  private void replied(boolean written, int charge) {
    server.budget().giveBack(charge);
    if (written && keepAlive && !stopping && state == State.REPLYING) {
      state = State.IDLE;
      deadline.expireIn(server.limits().idleMs());
      resume();
    } else {
      state = State.CLOSING;
      channel.close();
    }
  }

  /** Takes up pipelined requests, in a loop rather than by recursion through immediate replies. */
  private void resume() {
    if (resuming || pipelined.isEmpty()) {
      return;
    }
    resuming = true;
    while (!pipelined.isEmpty() && state != State.HANDLING && state != State.REPLYING) {
      receive(pipelined.remove());
    }
    resuming = false;
awaitRestOfBody();
channel.config().setAutoRead(pipelined.isEmpty());
  }

  /** The body runs until the connection closes, which needs no framing in any HTTP version. */
  private void stream(Reply reply, Consumer<EventStream> onOpen) {
    state = State.STREAMING;
    keepAlive = false;
    deadline.cancel();
    dropPipelined();
    ChannelFuture head = write(reply);
    if (stopping || !wantsBody) {
      head.addListener(ChannelFutureListener.CLOSE);
    }
    try {
      onOpen.accept(new EventStream(channel, server.budget()));
    } catch (RuntimeException e) {
      channel.pipeline().fireExceptionCaught(e);
    }
  }

  /** Goes on reading for a while: closing on unread bytes could destroy the refusal in transit. */
  private void refuseAndClose(RollcallException refusal) {
    state = State.CLOSING;
    keepAlive = false;
    dropIncoming();
    deadline.expireIn(server.limits().stallMs());
    write(server.refusals().reply(refusal))
        .addListener(
            written -> {
              SslHandler tls = channel.pipeline().get(SslHandler.class);
              if (tls == null) {
                channel.shutdownOutput();
              } else {
                tls.closeOutbound();
              }
            });
  }

  private void expire() {
    switch (state) {
      case HANDLING -> stopWaiting();
      case RECEIVING ->
          refuseAndClose(
              ErrorCode.TOO_SLOW.because(
                  "A request must arrive at 64 KiB in %d seconds or faster."
                      .formatted(server.limits().stallMs() / 1000)));
      default -> channel.close();
    }
  }

  private void stopWaiting() {
    Runnable action = giveUp;
    giveUp = null;
    if (action != null) {
      action.run();
    }
  }

  private void dropIncoming() {
    if (incoming instanceof Admitted request) {
      request.upload.release();
    }
    incoming = null;
  }

  private void dropPipelined() {
    while (!pipelined.isEmpty()) {
      ReferenceCountUtil.release(pipelined.remove());
    }
    channel.config().setAutoRead(true);
  }
}
