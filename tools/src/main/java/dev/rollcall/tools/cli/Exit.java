package dev.rollcall.tools.cli;

/** Exit statuses. */
public final class Exit {
  public static final int OK = 0;
  public static final int FAILURE = 1;
  public static final int USAGE = 2;

  /** A message is kept in the outbox, and no relay has it yet. */
  public static final int PENDING = 3;

  /** No answer came in time. */
  public static final int TIMEOUT = 4;

  private Exit() {}
}
