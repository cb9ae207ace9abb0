package dev.rollcall.broker.internal.mailbox;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.json.Digits;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** A page as the reply to {@code /recv}, with each payload copied in as it was sent. */
final class PageBody implements Reply.Body {
  private static final byte[] START = ascii("{\"messages\":[");
  private static final byte[] FIRST_PAYLOAD = ascii("{\"payload\":");
  private static final byte[] NEXT_PAYLOAD = ascii(",{\"payload\":");
  private static final String RECEIVED_AT = ",\"received_at\":";

  private final List<Page.Message> messages;
  private final byte[] end;
  private final int length;

  PageBody(Page page) {
    messages = page.messages();
    String evicted = page.evicted() == 0 ? "" : ",\"evicted\":" + page.evicted();
    end = ascii("],\"cursor\":\"" + page.cursor() + "\"" + evicted + "}");
    int bytes = START.length + end.length + Math.max(0, messages.size() - 1);
    for (Page.Message message : messages) {
      bytes += FIRST_PAYLOAD.length + message.payload().length();
      bytes += RECEIVED_AT.length() + Digits.count(message.receivedAt()) + 1;
    }
    length = bytes;
  }

  @Override
  public int length() {
    return length;
  }

  @Override
  public void writeTo(ByteBuf out) {
    out.writeBytes(START);
    byte[] opening = FIRST_PAYLOAD;
    byte[] closing = null;
    long receivedAt = 0;
    for (Page.Message message : messages) {
      if (closing == null || message.receivedAt() != receivedAt) {
        receivedAt = message.receivedAt();
        closing = ascii(RECEIVED_AT + receivedAt + "}");
      }
      Payload payload = message.payload();
      out.writeBytes(opening).writeBytes(payload.bytes(), payload.offset(), payload.length());
      out.writeBytes(closing);
      opening = NEXT_PAYLOAD;
    }
    out.writeBytes(end);
  }

  private static byte[] ascii(String text) {
    return text.getBytes(US_ASCII);
  }
}
