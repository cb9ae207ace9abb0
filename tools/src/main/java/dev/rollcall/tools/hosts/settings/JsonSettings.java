package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A JSON settings file being edited. Order, numbers and indentation come out as they went in. */
public final class JsonSettings {
  private static final ObjectMapper FAITHFUL =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private final SettingsFile file;
  private final ObjectNode root;
  private final List<String> details = new ArrayList<>();

  public JsonSettings(Path path) throws IOException {
    file = SettingsFile.read(path);
    root = file.text().isBlank() ? FAITHFUL.createObjectNode() : parse(file);
  }

  public ObjectNode root() {
    return root;
  }

  /** The object under a key, made if it is missing. */
  public ObjectNode object(ObjectNode parent, String key) {
    if (parent.hasNonNull(key) && !parent.get(key).isObject()) {
      throw file.unusable("\"" + key + "\" should be an object.");
    }
    return parent.withObjectProperty(key);
  }

  /** The array under a key, made if it is missing. */
  public ArrayNode array(ObjectNode parent, String key) {
    if (parent.hasNonNull(key) && !parent.get(key).isArray()) {
      throw file.unusable("\"" + key + "\" should be an array.");
    }
    return parent.withArrayProperty(key);
  }

  /** Removes a container that our own removal has emptied. */
  public static void prune(JsonNode parent, String key) {
    if (parent instanceof ObjectNode object && object.path(key).isEmpty()) {
      object.remove(key);
    }
  }

  /** Records an edit of the tree. A file with none recorded is not written. */
  public void edited(String detail) {
    details.add(detail);
  }

  public List<Change> changes() throws JsonProcessingException {
    if (details.isEmpty()) {
      return List.of();
    }
    boolean disposable = root.isEmpty() && !Files.isSymbolicLink(file.path());
    return List.of(file.becomes(disposable ? "" : render(), details));
  }

  private String render() throws JsonProcessingException {
    Matcher firstIndent = Pattern.compile("\n([ \t]+)\"").matcher(file.text());
    DefaultIndenter indenter =
        new DefaultIndenter(firstIndent.find() ? firstIndent.group(1) : "  ", "\n");
    Separators likeJavaScript =
        Separators.createDefaultInstance()
            .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
            .withObjectEmptySeparator("")
            .withArrayEmptySeparator("");
    DefaultPrettyPrinter printer =
        new DefaultPrettyPrinter(likeJavaScript)
            .withObjectIndenter(indenter)
            .withArrayIndenter(indenter);
    // JavaScript writes half of a character that it has cut as an escape, which UTF-8 cannot hold.
    return Pattern.compile("\\p{Cs}")
        .matcher(FAITHFUL.writer(printer).writeValueAsString(root) + "\n")
        .replaceAll(half -> "\\\\u" + HexFormat.of().toHexDigits(half.group().charAt(0)));
  }

  private static ObjectNode parse(SettingsFile file) {
    try {
      if (FAITHFUL.readTree(file.text()) instanceof ObjectNode object) {
        return object;
      }
      throw file.unusable("It should hold a JSON object.");
    } catch (JsonProcessingException e) {
      throw file.unusable(Json.malformed(e).getMessage() + ".");
    }
  }
}
