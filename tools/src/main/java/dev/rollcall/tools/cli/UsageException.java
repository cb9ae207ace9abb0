package dev.rollcall.tools.cli;

/** The command line makes no sense, in a way that the parser could not see. */
public final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UsageException(String message) {
    super(message);
  }
}
