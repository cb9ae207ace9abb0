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
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one socket, one request at a time, so that pipelined replies keep their order. Wherever it
 * waits for the client, it has a deadline. Owned by the socket's event loop.
 */
final class HttpConnection extends ChannelInboundHandlerAdapter {
  private enum State {
    IDLE,
    /** Its guard has the head, and the body is left unread. */
    CHECKING,
    RECEIVING,
    HANDLING,
    REPLYING,
    /** Sending its last reply, which may be a long stream. */
    CLOSING
  }

  /** The event by which the server asks a connection to finish its request and close. */
  static final Object STOP = new Object();

  /** The event by which the server says that some logins have ended. */
  static final Object RECHECK = new Object();

  private static final Logger LOG = LoggerFactory.getLogger(HttpConnection.class);
  private static final byte[] CONTINUE = "HTTP/1.1 100 Continue\r\n\r\n".getBytes(US_ASCII);

  // How far a request, and a reply, must get in each stallMs.
  private static final int REQUEST_STRIDE_BYTES = 64 * 1024;
  private static final int REPLY_STRIDE_BYTES = 512 * 1024;

  private final ServerState server;
  private final SocketChannel channel;
  private final RequestDecoder decoder;
  private final Gate gate;
  private final Deadline deadline;

  private State state = State.IDLE;
  private boolean firstRequest = true;
  private boolean keepAlive;
  private boolean wantsBody = true;
  private boolean stopping;
  private boolean clientLeft;
  private boolean progressed;
  private @Nullable Incoming incoming;
  private boolean endedWhileChecking;

  /** Of the request in hand, or the stream that answers it. */
  private @Nullable Caller caller;

  /** The route whose guard or handler has yet to answer. */
  private @Nullable Route awaited;

  private volatile @Nullable Runnable giveUp;

  HttpConnection(ServerState server, SocketChannel channel, RequestDecoder decoder) {
    this.server = server;
    this.channel = channel;
    this.decoder = decoder;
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
    deadline.expireIn(millis);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object part) {
    try {
      if (state == State.IDLE && part instanceof HttpRequest head) {
        receiveHead(head);
      }
      if (state == State.RECEIVING && part instanceof HttpContent content) {
        receiveContent(content);
      } else if (state == State.CHECKING && part instanceof LastHttpContent) {
        // The decoder gives the end of a request that has no body together with its head.
        endedWhileChecking = true;
      }
    } catch (RollcallException refusal) {
      refuseAndClose(server.refusals().reply(refusal));
    } finally {
      ReferenceCountUtil.release(part);
    }
  }

  /** Most requests arrive in one read, and never need a deadline for their body. */
  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (state == State.RECEIVING && progressed) {
      progressed = false;
      deadline.expireIn(server.limits().stallMs());
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (STOP.equals(event)) {
      stopping = true;
      if (state == State.HANDLING) {
        stopWaiting();
      } else if (state != State.REPLYING && state != State.CHECKING) {
        channel.close();
      }
    } else if (RECHECK.equals(event) && caller != null && !caller.loginHolds().getAsBoolean()) {
      if (state == State.HANDLING) {
        stopWaiting();
      } else {
        channel.close();
      }
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    state = State.CLOSING;
    deadline.cancel();
    clientLeft = true;
    if (awaited != null) {
      server.backlog().add(awaited);
    }
    dropIncoming();
    stopWaiting();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    if (state == State.CHECKING && failure instanceof RollcallException refusal) {
      refuseAndClose(server.refusals().reply(refusal));
      return;
    }
    if (!(failure instanceof IOException
        || failure instanceof RollcallException
        || failure instanceof DecoderException)) {
      LOG.error("A connection failed", failure);
    }
    channel.close();
  }

  private void receiveHead(HttpRequest head) {
    wantsBody = !head.method().equals(HttpMethod.HEAD);
    RequestDecoder.requireWellFormed(head.decoderResult().cause());
    if (firstRequest) {
      server.requireRoom();
      firstRequest = false;
    }
    keepAlive = head.protocolVersion().isKeepAliveDefault() && HttpUtil.isKeepAlive(head);
    incoming = Incoming.of(head, gate, server);
    if (!(incoming instanceof Incoming.Admitted admitted) || !askGuard(admitted)) {
      expectBody(head);
    }
  }

  /** Returns whether the request must wait for its guard's word. */
  private boolean askGuard(Incoming.Admitted admitted) {
    Route route = admitted.match().route();
    Router.Guard guard = server.router().guardOf(route);
    if (guard == null) {
      return false;
    }
    CompletableFuture<?> verdict = server.check(guard, new Request(admitted, new byte[0], this));
    if (verdict.isDone() && !verdict.isCompletedExceptionally()) {
      return false;
    }
    state = State.CHECKING;
    endedWhileChecking = false;
    awaited = route;
    decoder.hold();
    verdict.whenCompleteAsync((passed, failure) -> checked(admitted, failure), channel.eventLoop());
    return true;
  }

  private void checked(Incoming.Admitted admitted, @Nullable Throwable failure) {
    stopAwaiting();
    if (state != State.CHECKING) {
      return;
    }
    if (failure != null) {
      Reply problem = server.problem(admitted.match().route(), failure);
      if (!Incoming.isWorthSkipping(admitted.head())) {
        refuseAndClose(problem);
        return;
      }
      incoming = new Incoming.Refused(problem);
    }
    expectBody(admitted.head());
    if (endedWhileChecking) {
      receiveContent(LastHttpContent.EMPTY_LAST_CONTENT);
    } else {
      deadline.expireIn(server.limits().stallMs());
      decoder.resume();
    }
  }

  private void expectBody(HttpRequest head) {
    state = State.RECEIVING;
    progressed = true;
    if (HttpUtil.is100ContinueExpected(head)) {
      channel.writeAndFlush(Unpooled.wrappedBuffer(CONTINUE));
    }
  }

  private void receiveContent(HttpContent content) {
    RequestDecoder.requireWellFormed(content.decoderResult().cause());
    if (incoming instanceof Incoming.Admitted request) {
      int strides = request.upload().length() / REQUEST_STRIDE_BYTES;
      request.upload().add(content.content());
      progressed |= request.upload().length() / REQUEST_STRIDE_BYTES > strides;
    }
    if (content instanceof LastHttpContent) {
      Incoming whole = incoming;
      incoming = null;
      state = State.HANDLING;
      decoder.hold();
      if (whole instanceof Incoming.Admitted request) {
        handle(request);
      } else if (whole instanceof Incoming.Refused refused) {
        answer(refused.problem());
      }
    }
  }

  private void handle(Incoming.Admitted admitted) {
    Upload upload = admitted.upload();
    awaited = admitted.match().route();
    caller = admitted.caller();
    server
        .handle(awaited, new Request(admitted, upload.finish(), this))
        .thenAccept(
            reply -> {
              upload.memory.release();
              answer(reply);
            });
  }

  /** Called on any thread. Charging here keeps replies from piling up before a busy event loop. */
  private void answer(Reply reply) {
    // It leads back to the reply, which must not stay on the heap if it is refused.
    giveUp = null;
    int charge = MemoryBudget.charge(reply.length());
    if (!server.budget().tryTake(0, charge)) {
      answer(server.refusals().reply(server.budget().exhausted()));
    } else {
      // Queued even on the event loop, so that pipelined requests take turns with other sockets.
      channel.eventLoop().execute(() -> send(reply, charge));
    }
  }

  private void send(Reply reply, int charge) {
    stopAwaiting();
    Consumer<EventStream> onOpen = reply.onOpen();
    if (onOpen != null) {
      stream(reply, onOpen);
    } else if (state == State.CLOSING) {
      server.budget().giveBack(charge);
    } else {
      state = State.REPLYING;
      caller = null;
      keepAlive &= !stopping;
      ChannelFuture written = write(reply);
      if (written.isDone()) {
        replied(written.isSuccess(), charge);
      } else {
        deadline.expireIn(server.limits().stallMs() * (1 + reply.length() / REPLY_STRIDE_BYTES));
        written.addListener(result -> replied(result.isSuccess(), charge));
      }
    }
  }

  private ChannelFuture write(Reply reply) {
    String common = server.date().get() + server.router().commonHeaders();
    String headers = keepAlive ? common : common + "Connection: close\r\n";
    try {
      return channel.writeAndFlush(reply.encode(channel.alloc(), headers, wantsBody));
    } catch (RuntimeException | OutOfMemoryError e) {
      channel.pipeline().fireExceptionCaught(e);
      return channel.newFailedFuture(e);
    }
  }

  private void replied(boolean written, int charge) {
    server.budget().giveBack(charge);
    if (written && keepAlive && !stopping && state == State.REPLYING) {
      state = State.IDLE;
      deadline.expireIn(server.limits().idleMs());
      decoder.resume();
    } else {
      state = State.CLOSING;
      channel.close();
    }
  }

  /** The body runs until the connection closes, which needs no framing in any HTTP version. */
  private void stream(Reply reply, Consumer<EventStream> onOpen) {
    deadline.cancel();
    ChannelFuture head = writeLast(reply);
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
  private void refuseAndClose(Reply problem) {
    dropIncoming();
    deadline.expireIn(server.limits().stallMs());
    writeLast(problem).addListener(written -> closeOutput());
  }

  private ChannelFuture writeLast(Reply reply) {
    state = State.CLOSING;
    keepAlive = false;
    decoder.discard();
    return write(reply);
  }

  private ChannelFuture closeOutput() {
    SslHandler tls = channel.pipeline().get(SslHandler.class);
    return tls == null ? channel.shutdownOutput() : tls.closeOutbound();
  }

  private void expire() {
    switch (state) {
      case HANDLING -> stopWaiting();
      case CHECKING -> {}
      case RECEIVING -> refuseAndClose(server.refusals().reply(tooSlow()));
      default -> channel.close();
    }
  }

  private RollcallException tooSlow() {
    return ErrorCode.TOO_SLOW.because(
        "A request must arrive at 64 KiB in %d seconds or faster."
            .formatted(server.limits().stallMs() / 1000));
  }

  private void stopAwaiting() {
    if (awaited != null && clientLeft) {
      server.backlog().remove(awaited);
    }
    awaited = null;
  }

  private void stopWaiting() {
    Runnable action = giveUp;
    giveUp = null;
    if (action != null) {
      action.run();
    }
  }

  private void dropIncoming() {
    if (incoming instanceof Incoming.Admitted request) {
      request.upload().memory.release();
    }
    incoming = null;
  }
}
