package dev.rollcall.tools.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Home;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** A JSON file in the home, which the conversations of one working folder share. */
final class FolderNote<T extends Record> {
  private final PrivateFolder folder;
  private final String file;
  private final Class<T> type;
  private final T empty;

  FolderNote(Home home, Path workingFolder, String ending, Class<T> type, T empty) {
    folder = new PrivateFolder(home.folder()).child("folders");
    file = UUID.nameUUIDFromBytes(workingFolder.toString().getBytes(UTF_8)) + ending;
    this.type = type;
    this.empty = empty;
  }

  T read() {
    try {
      return Json.parse(Files.readAllBytes(folder.path().resolve(file)), type);
    } catch (IOException | RollcallException absentOrDamaged) {
      return empty;
    }
  }

  /** Returns what it held before. */
  T change(UnaryOperator<T> edit) {
    return folder.locked(
        () -> {
          T before = read();
          folder.replace(file, Json.string(edit.apply(before)));
          return before;
        });
  }
}
