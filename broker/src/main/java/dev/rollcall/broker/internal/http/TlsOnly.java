package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.util.ReferenceCountUtil;

/** Starts TLS, and tells a client that speaks plain HTTP what to change. */
final class TlsOnly extends OptionalSslHandler {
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
            Reply.problem(ErrorCode.BAD_URL.because("This port speaks TLS. Use https:// for it."));
        context
            .writeAndFlush(hint.encode(context.alloc(), "Connection: close\r\n", true))
            .addListener(ChannelFutureListener.CLOSE);
      }
    };
  }
}
