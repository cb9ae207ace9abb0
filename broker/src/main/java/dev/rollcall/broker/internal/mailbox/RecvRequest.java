package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.broker.internal.json.Fields;
import dev.rollcall.broker.internal.json.JsonScanner;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The body of a {@code /recv} or an {@code /ack}. Asking for more than the most gets the most. */
public record RecvRequest(Address me, @Nullable String ack, int max, long waitMs) {
  private static final List<String> FIELDS = List.of("me", "ack", "max", "wait_ms");

  public static RecvRequest parse(byte[] body) {
    Address me = null;
    String ack = null;
    long max = Limits.DEFAULT_RECV_ITEMS;
    long waitMs = Limits.DEFAULT_WAIT_MS;
    JsonScanner json = new JsonScanner(body);
    Fields fields = new Fields(json, FIELDS);
    for (String name = fields.next(); name != null; name = fields.next()) {
      if (!json.takeNull()) {
        switch (name) {
          case "me" -> me = Address.parse(json.text(name));
          case "ack" -> ack = json.text(name);
          case "max" -> max = json.count(name);
          default -> waitMs = json.count(name);
        }
      }
    }
    json.requireEnd();
    if (me == null) {
      throw Fields.missing("me");
    }
    if (max == 0) {
      throw ErrorCode.BAD_REQUEST.because("\"max\" must be at least 1.");
    }
    return new RecvRequest(
        me, ack, (int) Math.min(max, Limits.BATCH_ITEMS), Math.min(waitMs, Limits.MAX_WAIT_MS));
  }
}
