package dev.rollcall.broker.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The listening socket and its event loops. It binds first and accepts later, so that the port is
 * known, and known to be free, before anything else is opened.
 */
public final class HttpServer implements AutoCloseable {
  private static final int STOP_SECONDS = 3;

  /** Connections past the limit that are still told why they are refused. */
  private static final int COURTESY_CONNECTIONS = 256;

  private final EventLoopGroup loops;
  private final ChannelGroup connections;
  private final Refusals refusals = new Refusals();
  private final LongAdder accepted = new LongAdder();
  private final AtomicBoolean recheckDue = new AtomicBoolean();
  private final Channel listener;
  private final InetSocketAddress address;
  private volatile @Nullable SslContext tls;
  private volatile @Nullable ServerState shared;

  public HttpServer(InetSocketAddress wanted, @Nullable SslContext tls) {
    this.tls = tls;
    boolean epoll = Epoll.isAvailable();
    // One core is left to the database's thread.
    int threads = Math.max(1, Math.min(8, Runtime.getRuntime().availableProcessors() - 1));
    loops =
        new MultiThreadIoEventLoopGroup(
            threads,
            new DefaultThreadFactory("rollcall-http"),
            epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    connections = new DefaultChannelGroup(loops.next(), true);
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops)
            .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
            .option(ChannelOption.AUTO_READ, false)
            .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childHandler(new Initializer())
            .bind(wanted)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      close();
      String reason = String.valueOf(bound.cause().getMessage()).replaceFirst(".*: ", "");
      throw ErrorCode.CANNOT_LISTEN.because(
          "Cannot listen on port %d of %s: %s. Choose another address with --listen HOST:PORT."
              .formatted(wanted.getPort(), wanted.getHostString(), reason),
          bound.cause());
    }
    listener = bound.channel();
    address = (InetSocketAddress) listener.localAddress();
  }

  public int port() {
    return address.getPort();
  }

  public int connections() {
    return connections.size();
  }

  public long connectionsAccepted() {
    return accepted.sum();
  }

  public Refusals refusals() {
    return refusals;
  }

  /** For the connections that are made from now on. */
  public void replaceCertificate(SslContext renewed) {
    tls = renewed;
  }

  /** Runs short tasks that never block, on the event loops, until the server is closed. */
  public ScheduledExecutorService timers() {
    return loops;
  }

  /**
   * Runs a task once the calling event loop has read all its sockets; on other threads, at once.
   */
  public void afterReading(Runnable task) {
    for (EventExecutor loop : loops) {
      if (loop.inEventLoop()) {
        loop.execute(task);
        return;
      }
    }
    task.run();
  }

  public void serve(Router router, Supplier<Gate> gates, HttpLimits limits, InstantSource clock) {
    MemoryBudget budget = new MemoryBudget(limits.bufferBytes());
    Backlog backlog = new Backlog(limits.bufferBytes() / 4);
    shared =
        new ServerState(
            router,
            gates,
            limits,
            budget,
            backlog,
            new ServerState.DateHeader(clock),
            refusals,
            connections);
    listener.config().setAutoRead(true);
  }

  /**
   * Ends the polls and streams whose logins no longer hold. Calls that come close share one round.
   */
  public void recheckCallers() {
    if (recheckDue.compareAndSet(false, true) && !loops.isShuttingDown()) {
      loops.execute(
          () -> {
            recheckDue.set(false);
            connections.forEach(
                channel -> channel.pipeline().fireUserEventTriggered(HttpConnection.RECHECK));
          });
    }
  }

  /** Takes no more requests, and gives those under way a few seconds to be answered. */
  public void drain() {
    listener.close().awaitUninterruptibly();
    var allClosed = connections.newCloseFuture();
    connections.forEach(channel -> channel.pipeline().fireUserEventTriggered(HttpConnection.STOP));
    allClosed.awaitUninterruptibly(STOP_SECONDS, SECONDS);
    connections.close().awaitUninterruptibly(STOP_SECONDS, SECONDS);
  }

  @Override
  public void close() {
    loops.shutdownGracefully(0, STOP_SECONDS, SECONDS).awaitUninterruptibly();
  }

  private final class Initializer extends ChannelInitializer<SocketChannel> {
    @Override
    protected void initChannel(SocketChannel channel) {
      ServerState server = requireNonNull(shared);
      if (connections.size() >= server.limits().connections() + COURTESY_CONNECTIONS) {
        channel.close();
        return;
      }
      connections.add(channel);
      accepted.increment();
      SslContext certificate = tls;
      if (certificate != null) {
        channel.pipeline().addLast(new TlsOnly(certificate));
      }
      RequestDecoder decoder = new RequestDecoder(server.budget());
      channel.pipeline().addLast(decoder, new HttpConnection(server, channel, decoder));
    }
  }

  /** Starts TLS, and tells a client that speaks plain HTTP what to change. */
  private static final class TlsOnly extends OptionalSslHandler {
    TlsOnly(SslContext tls) {
      super(tls);
    }

    @Override
    protected ChannelHandler newNonSslHandler(ChannelHandlerContext unused) {
      return new ChannelInboundHandlerAdapter() {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
          ReferenceCountUtil.release(bytes);
          Reply hint =
              Reply.problem(
                  ErrorCode.BAD_URL.because("This port speaks TLS. Use https:// for it."));
          context
              .writeAndFlush(hint.encode(context.alloc(), "Connection: close\r\n", true))
              .addListener(ChannelFutureListener.CLOSE);
        }
      };
    }
  }
}
