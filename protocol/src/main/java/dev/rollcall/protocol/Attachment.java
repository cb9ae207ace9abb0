package dev.rollcall.protocol;

import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A file beside a text, and all that it takes to fetch and check it. Listings and logs show only
 * its name and size.
 *
 * @param id what relays store its chunks under
 * @param name its sender's word, and so never a safe path
 * @param key for its {@link ChunkCipher}, in hex
 * @param sha256 of its content, since whoever can open the chunks could also seal others
 */
@JsonIncludeProperties({"name", "size"})
public record Attachment(String id, String name, long size, String key, String sha256) {
  public static final int MAX_FILES = 16;
  public static final long MAX_BYTES = 100L << 20;
  public static final int NAME_CHARS = 255;

  /** The longest list, with every character of its names escaped, and then sealed. */
  public static final int LIST_CHARS = 48 * 1024;

  private static final String IDS = "attachment_ids";

  public Attachment {
    Envelope.requireId(id);
    if (name.isEmpty()
        || name.length() > NAME_CHARS
        || size < 0
        || size > MAX_BYTES
        || !Hex.isLowercase(key, 64)
        || !Hex.isLowercase(sha256, 64)) {
      throw ErrorCode.BAD_REQUEST.because(
          "An attachment has a name of 1 to 255 characters, a size of 100 MiB at most, and 64 hex digits each for its key and hash.");
    }
  }

  public static <T> List<T> requireFew(List<T> files) {
    if (files.size() > MAX_FILES) {
      throw ErrorCode.TOO_LARGE.because(
          "%d files can be attached at most, and these are %d. Pack them into an archive."
              .formatted(MAX_FILES, files.size()));
    }
    return List.copyOf(files);
  }

  /** The list as it is signed. */
  private static ArrayNode toJson(List<Attachment> files) {
    ArrayNode list = Json.object().arrayNode();
    for (Attachment file : files) {
      list.addObject()
          .put("id", file.id)
          .put("name", file.name)
          .put("size", file.size)
          .put("key", file.key)
          .put("sha256", file.sha256);
    }
    return list;
  }

  /** Sets the field {@code attachments}, unless there are none. */
  public static ObjectNode putList(ObjectNode object, List<Attachment> files) {
    return files.isEmpty() ? object : object.set("attachments", toJson(files));
  }

  /** The same for a list as it is stored, with any fields that a later release adds. */
  public static ObjectNode putList(ObjectNode object, String text) {
    return text.isEmpty() ? object : object.set("attachments", Json.parse(text));
  }

  /** The list as it is stored, which is empty for none. */
  public static String toText(List<Attachment> files) {
    return files.isEmpty() ? "" : Json.string(toJson(files));
  }

  public static List<Attachment> listIn(JsonNode array) {
    return requireFew(array.valueStream().map(Attachment::fromJson).toList());
  }

  public static List<Attachment> listIn(@Nullable String text) {
    return text == null || text.isEmpty() ? List.of() : listIn(Json.parse(text));
  }

  /** A body's list as it is stored: a sealed text as it came, and an array as its JSON. */
  public static String textIn(JsonNode body) {
    JsonNode list = body.path("attachments");
    String stored =
        list.isArray()
            ? Json.string(list)
            : Objects.toString(Json.optionalText(body, "attachments"), "");
    if (stored.length() > LIST_CHARS) {
      throw ErrorCode.TOO_LARGE.because(
          "That is too long for a list of attachments. Attach fewer.");
    }
    return stored;
  }

  /** Tells a broker which uploads to keep with a text. */
  public static ObjectNode putIds(ObjectNode body, List<Attachment> files) {
    if (!files.isEmpty()) {
      files.stream().map(Attachment::id).forEach(body.putArray(IDS)::add);
    }
    return body;
  }

  public static List<String> idsIn(JsonNode body) {
    return requireFew(
        body.path(IDS).valueStream().map(id -> Envelope.requireId(id.asText())).toList());
  }

  /** Whether two lists hold the same files, however each was sealed. */
  public static boolean sameFiles(List<Attachment> some, List<Attachment> others) {
    return contents(some).equals(contents(others));
  }

  @Override
  public String toString() {
    return name + " (" + size + " bytes)";
  }

  private static List<String> contents(List<Attachment> files) {
    return files.stream().map(file -> file.sha256 + file.name).toList();
  }

  private static Attachment fromJson(JsonNode json) {
    return new Attachment(
        Json.text(json, "id"),
        Json.text(json, "name"),
        Json.integer(json, "size"),
        Json.text(json, "key"),
        Json.text(json, "sha256"));
  }
}
