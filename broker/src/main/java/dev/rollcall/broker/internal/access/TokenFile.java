package dev.rollcall.broker.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Tokens, which are hashes, in a broker's home: a line of JSON for each change, of which a token's
 * last one counts.
 */
public record TokenFile(Path folder, String name) {

  boolean exists() {
    return Files.exists(file());
  }

  List<Token> read() {
    Map<String, Token> latest = new LinkedHashMap<>();
    List<String> lines = PrivateFiles.read(file()).lines().filter(line -> !line.isBlank()).toList();
    for (int i = 0; i < lines.size(); i++) {
      try {
        Token token = Json.parse(lines.get(i).getBytes(UTF_8), Token.class);
        latest.put(token.id(), token);
      } catch (RollcallException e) {
        // A crash can cut the last change short, and nobody was told that it had been made.
        if (i < lines.size() - 1) {
          throw ErrorCode.BAD_FILE.because(
              "Line %d of %s is damaged. Restore the file, or delete it and invite everyone again."
                  .formatted(i + 1, file()),
              e);
        }
      }
    }
    return List.copyOf(latest.values());
  }

  synchronized void add(List<Token> changed) {
    if (!exists()) {
      replace(changed);
      return;
    }
    try (FileChannel out = FileChannel.open(file(), StandardOpenOption.APPEND)) {
      long before = out.size();
      try {
        Files.writeString(
            file(), linesOf(changed), StandardOpenOption.APPEND, StandardOpenOption.SYNC);
      } catch (IOException e) {
        // Half a line, as a full disk leaves it, would spoil the next.
        out.truncate(before);
        throw e;
      }
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  void replace(List<Token> all) {
    PrivateFiles.write(folder, name, linesOf(all));
  }

  void delete() {
    try {
      Files.delete(file());
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  private Path file() {
    return folder.resolve(name);
  }

  private static String linesOf(List<Token> tokens) {
    return tokens.stream().map(token -> Json.string(token) + "\n").collect(Collectors.joining());
  }

  private RollcallException unwritable(IOException cause) {
    return ErrorCode.STORAGE_FAILED.because(
        "The broker cannot write "
            + name
            + ": "
            + PrivateFiles.reason(cause)
            + ". Have its operator check the disk.",
        cause);
  }
}
