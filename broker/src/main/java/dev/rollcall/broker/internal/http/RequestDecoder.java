package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DefaultHeaders;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Netty's decoder, kept from turning few bytes into much memory. It leaves pipelined requests
 * undecoded until their turn, counts header fields, and charges the budget for them and for
 * unusually long heads.
 */
final class RequestDecoder extends HttpRequestDecoder {
  private static final int LINE_BYTES = 2048;
  private static final int HEADER_BYTES = 8192;
  private static final int HEADER_FIELDS = 64;

  private static final int USUAL_HEAD_BYTES = 2048;
  private static final int LONG_HEAD_CHARGE = 3 * HEADER_BYTES;

  private enum Mode {
    DECODE,
    HOLD,
    DISCARD
  }

  private final FieldCount fields;
  private final MemoryBudget budget;
  private Mode mode = Mode.DECODE;
  private @Nullable ChannelHandlerContext holding;
  private int headBytes;
  private int charged;
  private int chargedForHolding;

  RequestDecoder(MemoryBudget budget) {
    this(budget, new FieldCount());
  }

  private RequestDecoder(MemoryBudget budget, FieldCount fields) {
    super(
        new HttpDecoderConfig()
            .setMaxInitialLineLength(LINE_BYTES)
            .setMaxHeaderSize(HEADER_BYTES)
            .setMaxChunkSize(Limits.BODY_BYTES)
            .setHeadersFactory(DefaultHttpHeadersFactory.headersFactory().withNameValidator(fields))
            .setTrailersFactory(
                DefaultHttpHeadersFactory.trailersFactory().withNameValidator(fields)));
    this.budget = budget;
    this.fields = fields;
  }

  static void requireWellFormed(@Nullable Throwable complaint) {
    if (complaint instanceof TooLongFrameException) {
      throw ErrorCode.TOO_LARGE.because(
          "A request may have a first line of %d bytes, and %d headers of %d bytes in all."
              .formatted(LINE_BYTES, HEADER_FIELDS, HEADER_BYTES));
    } else if (complaint != null) {
      throw ErrorCode.BAD_REQUEST.because(
          "That is not a well-formed HTTP/1.1 request. Check its first line and headers.");
    }
  }

  /** Decodes nothing more until {@link #resume}. */
  void hold() {
    mode = Mode.HOLD;
  }

  void resume() {
    switchTo(Mode.DECODE);
  }

  /** Reads on, to see the client leave, but throws everything away. */
  void discard() {
    switchTo(Mode.DISCARD);
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws Exception {
    switch (mode) {
      case DECODE -> {
        int before = in.readerIndex();
        super.decode(context, in, out);
        headBytes += in.readerIndex() - before;
        account(context, out, in.readableBytes());
      }
      case HOLD -> stopReading(context, in.readableBytes());
      case DISCARD -> in.skipBytes(in.readableBytes());
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) throws Exception {
    // The inherited one asks for more bytes whenever nothing was decoded.
    if (holding == null) {
      super.channelReadComplete(context);
    }
  }

  @Override
  protected void handlerRemoved0(ChannelHandlerContext context) throws Exception {
    budget.giveBack(charged + chargedForHolding);
    chargedForHolding = 0;
    super.handlerRemoved0(context);
  }

  /** Only once there are bytes that must wait, since it hides a disconnect. */
  private void stopReading(ChannelHandlerContext context, int waitingBytes) {
    holding = context;
    context.channel().config().setAutoRead(false);
    int charge = Math.max(chargedForHolding, MemoryBudget.charge(waitingBytes));
    if (budget.tryTake(chargedForHolding, charge)) {
      chargedForHolding = charge;
    } else {
      context.executor().execute(() -> context.fireExceptionCaught(budget.exhausted()));
    }
  }

  private void switchTo(Mode next) {
    budget.giveBack(chargedForHolding);
    chargedForHolding = 0;
    mode = next;
    fields.count = 0;
    ChannelHandlerContext context = holding;
    if (context != null) {
      holding = null;
      context.channel().config().setAutoRead(true);
      try {
        channelRead(context, Unpooled.EMPTY_BUFFER);
        channelReadComplete(context);
      } catch (Exception e) {
        context.fireExceptionCaught(e);
      }
    }
  }

  /** The charge stays for the connection's life, as the decoder's grown buffer does. */
  private void account(ChannelHandlerContext context, List<Object> decoded, int undecodedBytes) {
    int held = headBytes + undecodedBytes;
    if (!decoded.isEmpty()) {
      held = decoded.get(0) instanceof HttpRequest ? headBytes : 0;
      headBytes = 0;
    }
    if (held > USUAL_HEAD_BYTES && charged == 0) {
      if (budget.tryTake(0, LONG_HEAD_CHARGE)) {
        charged = LONG_HEAD_CHARGE;
      } else {
        context.close();
      }
    }
  }

  /** Checks names as Netty would, and counts them. */
  private static final class FieldCount implements DefaultHeaders.NameValidator<CharSequence> {
    private static final DefaultHeaders.NameValidator<CharSequence> SPELLING =
        DefaultHttpHeadersFactory.headersFactory().getNameValidator();

    private int count;

    @Override
    public void validateName(CharSequence name) {
      if (++count > HEADER_FIELDS) {
        throw new TooLongHttpHeaderException();
      }
      SPELLING.validateName(name);
    }
  }
}
