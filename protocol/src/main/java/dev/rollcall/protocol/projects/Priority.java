package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;
import java.util.Locale;

/** Which of several open requests is taken first. The constants are in that order. */
public enum Priority {
  HIGH,
  NORMAL,
  LOW;

  public static Priority parse(String name) {
    for (Priority priority : values()) {
      if (priority.name().equalsIgnoreCase(name.strip())) {
        return priority;
      }
    }
    throw ErrorCode.BAD_REQUEST.because("A request's priority is high, normal or low.");
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
