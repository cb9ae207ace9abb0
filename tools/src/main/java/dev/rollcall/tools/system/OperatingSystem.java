package dev.rollcall.tools.system;

import dev.rollcall.protocol.ErrorCode;

/** The systems that Rollcall tells apart. Any other is taken for a Unix. */
public enum OperatingSystem {
  LINUX,
  MAC,
  WINDOWS,
  OTHER;

  public static OperatingSystem current() {
    return named(System.getProperty("os.name"));
  }

  /** By Java's {@code os.name}. */
  static OperatingSystem named(String name) {
    if (name.startsWith("Windows")) {
      return WINDOWS;
    }
    if (name.startsWith("Mac")) {
      return MAC;
    }
    return name.equals("Linux") ? LINUX : OTHER;
  }

  /** Refuses a feature on Windows, and says what works there. */
  public void requireUnix(String feature) {
    if (this == WINDOWS) {
      throw ErrorCode.BAD_REQUEST.because(
          feature
              + " needs WSL on Windows. Without it, the command line works, and so does `rollcall mcp` as a plain MCP server.");
    }
  }
}
