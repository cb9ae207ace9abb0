package dev.rollcall.protocol;

/** The sizes and periods that the protocol fixes. */
public final class Limits {
  public static final int TEXT_BYTES = 256 * 1024;
  public static final int ANNOUNCEMENT_BYTES = 4 * 1024;
  public static final int PAYLOAD_BYTES = 3 * 1024 * 1024;

  /** A request, or a reply to {@code /recv}. */
  public static final int BODY_BYTES = 4 * 1024 * 1024;

  public static final int BATCH_ITEMS = 256;
  public static final int LOGS_PER_READ = 2048;
  public static final int NESTING = 32;

  public static final int DEFAULT_RECV_ITEMS = 64;
  public static final long DEFAULT_WAIT_MS = 25_000;
  public static final long MAX_WAIT_MS = 60_000;

  /** How far two machines' clocks may disagree. */
  public static final long CLOCK_SKEW_MS = 5 * 60_000;

  public static final long DEFAULT_TTL_MS = 24 * 3_600_000L;
  public static final long MAX_TTL_MS = 7 * 24 * 3_600_000L;

  public static final long HEARTBEAT_MS = 30_000;
  public static final long LIVE_MS = 90_000;
  public static final long STALE_MS = 24 * 3_600_000L;
  public static final long AWAY_RETAIN_MS = 3 * 24 * 3_600_000L;

  private Limits() {}
}
