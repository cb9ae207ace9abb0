package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Attachments;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** An attachment that has been fetched and checked. Closing it removes it from this machine. */
record Download(Path file, Path folder) implements AutoCloseable {
  /** The file at the request's {@code place} among those of its {@code id}. */
  static Download fetch(Projects projects, JsonNode request) {
    try {
      Path folder = Files.createTempDirectory("rollcall-download-");
      try {
        List<Attachments.Fetched> files =
            projects.fetch(
                Attachments.Wanted.of(Json.text(request, "id")).into(folder),
                Json.optionalText(request, "project"));
        int place = request.path("place").asInt();
        if (place < 0 || place >= files.size()) {
          throw ErrorCode.UNKNOWN_ATTACHMENT.because(
              "That file is no longer attached. Ask its sender for it again.");
        }
        return new Download(files.get(place).path(), folder);
      } catch (RuntimeException e) {
        Folders.delete(folder);
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    Folders.delete(folder);
  }
}
