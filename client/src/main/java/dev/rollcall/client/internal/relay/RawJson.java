package dev.rollcall.client.internal.relay;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a relay's reply into its items without judging them, so that one with duplicate keys or
 * absurd nesting is refused later and alone.
 */
final class RawJson {
  private static final JsonFactory LENIENT =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Limits.BODY_BYTES)
                  .maxNameLength(Limits.BODY_BYTES)
                  .maxNumberLength(Limits.BODY_BYTES)
                  .build())
          .build();

  private RawJson() {}

  /** The objects in an array. Other elements become {@code "{}"}, which fails every check. */
  static List<String> elements(String array) {
    try (JsonParser parser = LENIENT.createParser(array.toCharArray())) {
      List<String> elements = new ArrayList<>();
      expect(parser.nextToken(), JsonToken.START_ARRAY);
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        elements.add(object(parser, array));
      }
      return elements;
    } catch (IOException e) {
      throw Json.malformed(e);
    }
  }

  static Relay.Batch batch(String reply) {
    try (JsonParser parser = LENIENT.createParser(reply.toCharArray())) {
      List<String> payloads = null;
      String cursor = null;
      long evicted = 0;
      expect(parser.nextToken(), JsonToken.START_OBJECT);
      for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
        parser.nextToken();
        switch (field) {
          case "messages" -> payloads = payloads(parser, reply);
          case "cursor" -> cursor = parser.getValueAsString();
          case "evicted" -> evicted = Math.max(0, parser.getValueAsLong());
          default -> parser.skipChildren();
        }
      }
      if (payloads == null) {
        throw ErrorCode.NOT_A_RELAY.because("The reply has no messages.");
      }
      return new Relay.Batch(payloads, cursor, evicted);
    } catch (IOException e) {
      throw Json.malformed(e);
    }
  }

  private static List<String> payloads(JsonParser parser, String reply) throws IOException {
    List<String> payloads = new ArrayList<>();
    expect(parser.currentToken(), JsonToken.START_ARRAY);
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      expect(parser.currentToken(), JsonToken.START_OBJECT);
      for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
        parser.nextToken();
        String value = object(parser, reply);
        if (field.equals("payload")) {
          payloads.add(value);
        }
      }
    }
    return payloads;
  }

  private static String object(JsonParser parser, String source) throws IOException {
    boolean isObject = parser.currentToken() == JsonToken.START_OBJECT;
    int start = (int) parser.currentTokenLocation().getCharOffset();
    parser.skipChildren();
    return isObject
        ? source.substring(start, (int) parser.currentLocation().getCharOffset())
        : "{}";
  }

  private static void expect(@Nullable JsonToken found, JsonToken wanted) {
    if (found != wanted) {
      throw ErrorCode.NOT_A_RELAY.because("Expected " + wanted + " in the reply.");
    }
  }
}
