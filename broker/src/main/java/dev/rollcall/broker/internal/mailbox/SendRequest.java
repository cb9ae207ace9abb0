package dev.rollcall.broker.internal.mailbox;

import dev.rollcall.broker.internal.json.Fields;
import dev.rollcall.broker.internal.json.JsonScanner;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the body of a {@code /send}. Payloads are checked to be JSON, and are not copied. */
public final class SendRequest {
  private static final List<String> FIELDS = List.of("to", "payload", "id", "expires");
  private static final int MAX_ID_CHARS = 128;

  private final byte[] body;
  private final String idPrefix;
  private final JsonScanner json;

  // A batch mostly goes to one address, which then is parsed once.
  private int lastToStart;
  private int lastToEnd;
  private @Nullable Address lastAddress;

  private SendRequest(byte[] body, String idPrefix) {
    this.idPrefix = idPrefix;
    this.body = body;
    this.json = new JsonScanner(body);
  }

  public static List<SendItem> parse(byte[] body, String idPrefix) {
    return new SendRequest(body, idPrefix).items();
  }

  private List<SendItem> items() {
    List<SendItem> items = new ArrayList<>();
    if (json.enterArray()) {
      while (json.hasElement()) {
        if (items.size() == Limits.BATCH_ITEMS) {
          throw ErrorCode.TOO_LARGE.because(
              "A batch may have " + Limits.BATCH_ITEMS + " items at most. Split it.");
        }
        items.add(item());
      }
    } else {
      items.add(item());
    }
    json.requireEnd();
    return items;
  }

  private SendItem item() {
    Address to = null;
    Payload payload = null;
    String id = null;
    long expires = SendItem.NEVER;
    Fields fields = new Fields(json, FIELDS);
    for (String name = fields.next(); name != null; name = fields.next()) {
      switch (name) {
        case "to" -> to = address(name);
        case "payload" -> payload = payload();
        case "id" -> id = json.takeNull() ? null : id(json.text(name));
        default -> expires = json.takeNull() ? SendItem.NEVER : json.count(name);
      }
    }
    if (to == null || payload == null) {
      throw Fields.missing(to == null ? "to" : "payload");
    }
    return new SendItem(to, payload, id, expires);
  }

  private Address address(String field) {
    if (lastAddress == null || !json.takeRepeatOf(lastToStart, lastToEnd)) {
      lastToStart = json.start();
      lastAddress = Address.parse(json.text(field));
      lastToEnd = json.end();
    }
    return lastAddress;
  }

  private Payload payload() {
    int start = json.start();
    json.skipValue(Limits.NESTING);
    int length = json.end() - start;
    if (length > Limits.PAYLOAD_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "A payload may have %d bytes (3 MiB) at most, and this one has %d."
              .formatted(Limits.PAYLOAD_BYTES, length));
    }
    return new Payload(body, start, length);
  }

  // Printable ASCII is spelled the same in every store, which half a surrogate pair is not.
  private String id(String id) {
    boolean valid = !id.isEmpty() && id.length() <= MAX_ID_CHARS;
    for (int i = 0; i < id.length(); i++) {
      valid &= id.charAt(i) >= ' ' && id.charAt(i) <= '~';
    }
    if (!valid) {
      throw ErrorCode.BAD_REQUEST.because(
          "\"id\" must be 1 to " + MAX_ID_CHARS + " printable ASCII characters.");
    }
    return idPrefix.isEmpty() ? id : idPrefix.concat(id);
  }
}
