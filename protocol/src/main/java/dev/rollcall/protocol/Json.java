package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Strict JSON: no duplicate keys, no trailing text, bounded nesting. Records bind by their
 * components in snake case, and enums in lower case.
 */
public final class Json {
  static final ObjectMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                  .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(Limits.NESTING).build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
          .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .build();

  private Json() {}

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static JsonNode parse(byte[] json) {
    return parse(json, JsonNode.class);
  }

  public static JsonNode parse(String json) {
    return parse(json.getBytes(UTF_8));
  }

  public static <T> T parse(byte[] json, Class<T> type) {
    try {
      T value = MAPPER.readValue(json, type);
      if (value == null) {
        throw ErrorCode.BAD_REQUEST.because("Expected a JSON object, not null.");
      }
      return value;
    } catch (IOException e) {
      throw malformed(e);
    }
  }

  /** Turns a parser's complaint into ours, naming the place. */
  public static RollcallException malformed(IOException complaint) {
    if (!(complaint instanceof JsonProcessingException json)) {
      return ErrorCode.BAD_REQUEST.because(
          "The JSON is not valid Unicode text. Send UTF-8.", complaint);
    }
    String reason =
        json.getOriginalMessage().replaceFirst(" \\((start marker|for \\w+ starting) at .*", "");
    if (json instanceof StreamConstraintsException && reason.contains("nesting")) {
      return ErrorCode.TOO_DEEP.because("JSON may nest " + Limits.NESTING + " levels at most.");
    }
    JsonLocation at = json.getLocation();
    String place = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
    return ErrorCode.BAD_REQUEST.because("Invalid JSON" + place + ": " + reason, complaint);
  }

  public static byte[] bytes(Object value) {
    return string(value).getBytes(UTF_8);
  }

  public static String string(Object value) {
    return write(MAPPER.writer(), value);
  }

  /** Indented, for files that people edit. */
  public static String pretty(Object value) {
    return write(MAPPER.writerWithDefaultPrettyPrinter(), value) + "\n";
  }

  static String write(ObjectWriter writer, Object value) {
    try {
      return writer.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("Cannot write " + value.getClass() + " as JSON", e);
    }
  }

  public static String text(JsonNode object, String field) {
    JsonNode value = object.path(field);
    if (!value.isTextual()) {
      throw ErrorCode.BAD_REQUEST.because("\"" + field + "\" must be a string.");
    }
    return value.textValue();
  }

  public static @Nullable String optionalText(JsonNode object, String field) {
    return object.hasNonNull(field) ? text(object, field) : null;
  }

  public static long integer(JsonNode object, String field) {
    JsonNode value = object.path(field);
    if (!isSafeInteger(value)) {
      throw ErrorCode.BAD_REQUEST.because("\"" + field + "\" must be an integer below 2^53.");
    }
    return value.longValue();
  }

  public static long integer(JsonNode object, String field, long absent) {
    return object.hasNonNull(field) ? integer(object, field) : absent;
  }

  /** Sets a field, unless there is no value for it. */
  public static ObjectNode putIfPresent(ObjectNode object, String field, @Nullable String value) {
    return value == null ? object : object.put(field, value);
  }

  static boolean isSafeInteger(JsonNode value) {
    return value.isIntegralNumber() && Math.abs(value.doubleValue()) < 0x1p53;
  }
}
