package dev.rollcall.client.internal.home;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object in a file that people may edit. It is read again whenever it changed, and one that
 * does not parse is never written over.
 */
public final class JsonFile {
  private static final int UNVERSIONED = 0;

  private record Snapshot(List<Object> stamp, ObjectNode json) {}

  private final PrivateFolder folder;
  private final String name;
  private final int version;
  private volatile Snapshot last = new Snapshot(List.of(), Json.object());

  private JsonFile(PrivateFolder folder, String name, int version) {
    this.folder = folder;
    this.name = name;
    this.version = version;
  }

  public static JsonFile versioned(PrivateFolder folder, String name, int version) {
    return new JsonFile(folder, name, version);
  }

  /** For a file whose shape is public, and has no room for a version. */
  public static JsonFile unversioned(PrivateFolder folder, String name) {
    return new JsonFile(folder, name, UNVERSIONED);
  }

  /**
   * Reads a value from the object, which is empty if there is no file. A complaint gets the file's
   * name.
   */
  public <T extends @Nullable Object> T parse(Function<ObjectNode, T> reader) {
    Path file = folder.path().resolve(name);
    try {
      return reader.apply(current(file));
    } catch (IOException e) {
      throw PrivateFolder.unusable(file, e);
    } catch (RollcallException e) {
      throw ErrorCode.BAD_FILE.because(file + " needs mending. " + e.getMessage(), e);
    }
  }

  /** Changes the object and stores it, while no other process does. */
  public void edit(Consumer<ObjectNode> change) {
    folder.locked(
        () -> {
          ObjectNode json = parse(ObjectNode::deepCopy);
          if (version != UNVERSIONED) {
            json.put("version", version);
          }
          change.accept(json);
          folder.replace(name, Json.pretty(json));
          return json;
        });
  }

  private ObjectNode current(Path file) throws IOException {
    List<Object> stamp = stampOf(file);
    Snapshot known = last;
    if (stamp.equals(known.stamp())) {
      return known.json();
    }
    JsonNode json = stamp.isEmpty() ? Json.object() : Json.parse(Files.readAllBytes(file));
    if (!(json instanceof ObjectNode object)) {
      throw ErrorCode.BAD_FILE.because("It must hold a JSON object.");
    }
    if (version != UNVERSIONED && json.path("version").asInt() > version) {
      throw ErrorCode.BAD_FILE.because("A newer Rollcall wrote it: upgrade this one.");
    }
    last = new Snapshot(stamp, object);
    return object;
  }

  private static List<Object> stampOf(Path file) throws IOException {
    if (Files.notExists(file)) {
      return List.of();
    }
    BasicFileAttributes stat = Files.readAttributes(file, BasicFileAttributes.class);
    return Arrays.asList(stat.lastModifiedTime(), stat.size(), stat.fileKey());
  }
}
