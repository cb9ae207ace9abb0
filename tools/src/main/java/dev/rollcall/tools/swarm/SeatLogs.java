package dev.rollcall.tools.swarm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.rollcall.client.internal.home.PrivateFolder;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;

/** The output of a swarm's seats: {@code SEAT.log}, and what came before it in {@code .log.1}. */
record SeatLogs(PrivateFolder folder) {
  private static final long MOST_BYTES = 16 << 20;
  private static final int KEPT_BYTES = 256 << 10;

  Path of(String seat) {
    return folder.path().resolve(seat + ".log");
  }

  /** When the seat last wrote, by this machine's clock. */
  long writtenAt(String seat) {
    return of(seat).toFile().lastModified();
  }

  /** An empty log, with the last seat's of that name kept beside it. */
  Path startNew(String seat) throws IOException {
    Path log = of(seat);
    if (Files.exists(log)) {
      Files.move(log, log.resolveSibling(seat + ".log.1"), StandardCopyOption.REPLACE_EXISTING);
    }
    return folder.touch(seat + ".log");
  }

  /**
   * Empties each long log, and keeps its end. A seat holds its log open, so it cannot be moved. All
   * are cut before anything is written, since they may have filled the disk.
   */
  void cutLongOnes() throws IOException {
    if (!Files.isDirectory(folder.path())) {
      return;
    }
    Map<String, byte[]> ends = new HashMap<>();
    try (DirectoryStream<Path> logs = Files.newDirectoryStream(folder.path(), "*.log")) {
      for (Path log : logs) {
        if (log.toFile().length() > MOST_BYTES) {
          try (FileChannel file = FileChannel.open(log, READ, WRITE)) {
            ends.put(log.getFileName() + ".1", endOf(file, KEPT_BYTES));
            file.truncate(0);
          }
        }
      }
    }
    for (Map.Entry<String, byte[]> end : ends.entrySet()) {
      Files.write(folder.touch(end.getKey()), end.getValue());
    }
  }

  /**
   * Reads on from the log's position, or from its start if it was cut. A line that is still being
   * written waits, unless it is the last or fills the bytes.
   */
  static String nextLines(FileChannel log, int bytes, boolean isComplete) throws IOException {
    long from = log.position() > log.size() ? 0 : log.position();
    byte[] read = Channels.newInputStream(log.position(from)).readNBytes(bytes);
    int end = read.length;
    while (end > 0 && read[end - 1] != '\n') {
      end--;
    }
    if (end == 0 && (isComplete || read.length == bytes)) {
      end = read.length;
    }
    log.position(from + end);
    return new String(read, 0, end, UTF_8);
  }

  static byte[] endOf(FileChannel log, int bytes) throws IOException {
    log.position(Math.max(0, log.size() - bytes));
    return Channels.newInputStream(log).readNBytes(bytes);
  }
}
