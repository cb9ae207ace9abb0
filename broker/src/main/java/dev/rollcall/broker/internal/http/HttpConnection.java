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
    RECEIVING,
    HANDLING,
    REPLYING,
    /** Sending its last reply, which may be a long stream. */
    CLOSING
  }

  /** The event by which the server asks a connection to finish its request and close. */
  static final Object STOP = new Object();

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
  private boolean progressed;
  private @Nullable Incoming incoming;
  private @Nullable Runnable giveUp;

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
      }
    } catch (RollcallException refusal) {
      refuseAndClose(refusal);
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
    stopWaiting();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    if (!(failure instanceof IOException || failure instanceof DecoderException)) {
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
        answer(server.refusals().reply(refused.reason()));
      }
    }
  }

  private void handle(Incoming.Admitted admitted) {
    Upload upload = admitted.upload();
    Router.Match match = admitted.match();
    Request request =
        new Request(admitted.head(), match.parameters(), admitted.caller(), upload.finish(), this);
    server
        .handle(match.route(), request)
        .thenAccept(
            reply -> {
              upload.release();
              answer(reply);
            });
  }

  /** Called on any thread. Charging here keeps replies from piling up before a busy event loop. */
  private void answer(Reply reply) {
    int charge = BufferBudget.charge(reply.length());
    if (!server.budget().tryTake(0, charge)) {
      answer(server.refusals().reply(server.budget().exhausted()));
    } else {
      // Queued even on the event loop, so that pipelined requests take turns with other sockets.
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
  private void refuseAndClose(RollcallException refusal) {
    dropIncoming();
    deadline.expireIn(server.limits().stallMs());
    writeLast(server.refusals().reply(refusal)).addListener(written -> closeOutput());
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
    if (incoming instanceof Incoming.Admitted request) {
      request.upload().release();
    }
    incoming = null;
  }
}
