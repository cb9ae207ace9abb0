package dev.rollcall.tools.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;

/**
 * One process for all time: an id alone may be given to another once it ends.
 *
 * @param start when it started, in a form that is only compared
 */
public record ProcessId(long pid, String start) {
  /** Stands for one that could not be started, or ended before it was seen. */
  public static final ProcessId NONE = new ProcessId(-1, "");

  /** The variable that holds the {@link #mark}. */
  static final String MARK = "ROLLCALL_PROCESS_MARK";

  /** The id of the process that started this one, or 0. It changes when that one ends. */
  public static long parentPid() {
    return ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L);
  }

  /** A number of 19 digits that a {@link DetachedProcess} hands down to all that it starts. */
  String mark() {
    UUID hash = UUID.nameUUIDFromBytes((pid + " " + start).getBytes(UTF_8));
    return Long.toString(hash.getMostSignificantBits() >>> 2 | 1L << 62);
  }
}
