package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.home.LockFile;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** Puts SQLite's failures into words that name the cause and the remedy. */
final class StoreFailures {
  // SQLite reports a full disk under several codes, so the disk itself is asked.
  private static final long HARDLY_ANY_BYTES = 256 * 1024;

  private StoreFailures() {}

  static RollcallException explain(String file, SQLException cause) {
    SQLiteErrorCode code = SQLiteErrorCode.getErrorCode(cause.getErrorCode() & 0xff);
    if (code == SQLiteErrorCode.SQLITE_BUSY) {
      return LockFile.keptBy(writerOf(file), Path.of(file), Store.PATIENCE);
    }
    return ErrorCode.STORAGE_FAILED.because(
        "Cannot use " + file + ": " + reason(new File(file), code, cause), cause);
  }

  static boolean cannotWriteTo(File folder) {
    return folder.isDirectory()
        && (!folder.canWrite() || folder.getUsableSpace() < HARDLY_ANY_BYTES);
  }

  private static String reason(File file, SQLiteErrorCode code, SQLException cause) {
    File folder = file.getParentFile();
    if (code == SQLiteErrorCode.SQLITE_CORRUPT || code == SQLiteErrorCode.SQLITE_NOTADB) {
      return "it is damaged. End this home's sessions, and move it aside with its -wal and -shm files: the key and the peers stay, and stored mail is lost.";
    }
    if (folder == null
        || code == SQLiteErrorCode.SQLITE_ERROR
        || code == SQLiteErrorCode.SQLITE_CONSTRAINT) {
      return String.valueOf(cause.getMessage());
    }
    if (code == SQLiteErrorCode.SQLITE_READONLY || !folder.canWrite()) {
      return "it or its folder is read-only. Make both writable, or set ROLLCALL_HOME to a folder that is.";
    }
    if (code == SQLiteErrorCode.SQLITE_FULL || folder.getUsableSpace() < HARDLY_ANY_BYTES) {
      return "its disk is full. Make room there; nothing that was stored is lost.";
    }
    return cause instanceof SQLiteException known
            && known.getResultCode() == SQLiteErrorCode.SQLITE_IOERR_SHORT_READ
        ? "part of it is missing, as when it is removed while a session runs. End this home's sessions, and try again."
        : String.valueOf(cause.getMessage());
  }

  /**
   * The process that holds SQLite's write lock, or 0. Only Linux tells, and asking costs writers
   * nothing.
   */
  private static long writerOf(String file) {
    try {
      // Byte 120 of the -shm file is the lock: https://sqlite.org/walformat.html#wal_locks
      Pattern held =
          Pattern.compile(
              "\\d+: POSIX +\\w+ +WRITE +(\\d+) +\\w+:\\w+:"
                  + Files.getAttribute(Path.of(file + "-shm"), "unix:ino")
                  + " 120 ");
      return held.matcher(Files.readString(Path.of("/proc/locks")))
          .results()
          .mapToLong(lock -> Long.parseLong(lock.group(1)))
          .findFirst()
          .orElse(0);
    } catch (IOException | UnsupportedOperationException notLinux) {
      return 0;
    }
  }
}
