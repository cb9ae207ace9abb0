package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JSON settings file being edited. All that is not changed comes out as it went in. */
public final class JsonSettings {
  private final SettingsFile file;
  private final ObjectNode root;
  private final JsonLayout layout;
  private final List<String> details = new ArrayList<>();

  private JsonSettings(Path path, boolean comments) throws IOException {
    file = SettingsFile.read(path);
    String text = file.text().isBlank() ? "{}\n" : file.text();
    ObjectMapper mapper =
        JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .configure(JsonReadFeature.ALLOW_JAVA_COMMENTS, comments)
            .build();
    try (JsonParser parser = mapper.createParser(text.toCharArray())) {
      if (!(mapper.readTree(text) instanceof ObjectNode object)) {
        throw file.unusable("It should hold a JSON object.");
      }
      root = object;
      layout = new JsonLayout(text, parser, root);
    } catch (JsonProcessingException e) {
      throw file.unusable(Json.malformed(e).getMessage() + ".");
    }
  }

  public static JsonSettings plain(Path path) throws IOException {
    return new JsonSettings(path, false);
  }

  /** For a host that allows comments. */
  public static JsonSettings commented(Path path) throws IOException {
    return new JsonSettings(path, true);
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
  public void prune(JsonNode parent, String key) {
    if (parent instanceof ObjectNode object && isVacant(object.path(key))) {
      object.remove(key);
    }
  }

  /** Records an edit of the tree. A file with none recorded is not written. */
  public void edited(String detail) {
    details.add(detail);
  }

  /** Names a dotted setting if the file gives it the value that switches hooks off. */
  public static List<String> hooksOffIn(Path path, String setting, boolean value) {
    try {
      JsonSettings settings = commented(path);
      JsonNode found = settings.root.at("/" + setting.replace('.', '/'));
      return found.isBoolean() && found.asBoolean() == value
          ? List.of(settings.file.switchesHooksOff(setting + ": " + value))
          : List.of();
    } catch (IOException | RollcallException unreadable) {
      return List.of();
    }
  }

  public List<FileChange> changes() {
    if (details.isEmpty()) {
      return List.of();
    }
    String text = layout.render();
    boolean disposable = text.strip().equals("{}") && !Files.isSymbolicLink(file.path());
    String additions = layout.additions();
    return List.of(file.becomes(disposable ? "" : text, details, additions));
  }

  private boolean isVacant(JsonNode node) {
    return node.isEmpty() && !layout.endsInComment(node);
  }
}
