package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;

/** The periods and sizes of projects. */
public final class ProjectLimits {
  /** An agent that is not seen for this long is idle. */
  public static final long ACTIVE_MS = 5 * 60_000;

  /** An agent that is not seen for longer than this is offline, and its handle expires. */
  public static final long LEASE_MS = 30 * 60_000;

  public static final long CLAIM_MS = 30 * 60_000;

  /** How long the one model that an offer woke has, before the others are woken too. */
  public static final long FIRST_WAKE_MS = 20_000;

  /** How long a direct message or a request waits, unless its sender says otherwise. */
  public static final long DEFAULT_TTL_MS = 72 * 3_600_000L;

  /** How long a finished request can still be looked up, and its result waits for its author. */
  public static final long FINISHED_KEPT_MS = 7 * 24 * 3_600_000L;

  /** How long a request waits for those that it comes after. */
  public static final long BLOCKED_MS = 7 * 24 * 3_600_000L;

  /** How many requests one may come after. */
  public static final int PREDECESSORS = 256;

  /** The reason for a release. */
  public static final int REASON_CHARS = 2000;

  /** How long a broadcast stays, unless it is pinned. */
  public static final long BROADCAST_KEPT_MS = 30 * 24 * 3_600_000L;

  /** The broadcasts that one project stores. */
  public static final long BROADCAST_BYTES = 32L << 20;

  public static final int PINS = 100;

  public static final int PROJECTS = 10_000;
  public static final int PROJECTS_PER_ACCOUNT = 100;
  public static final int MEMBERS = 10_000;
  public static final int AGENTS = 20_000;

  /** The requests and results that one project stores. */
  public static final long POOL_BYTES = 256L << 20;

  /** A broker keeps one agent and one member for each so many bytes of its storage cap. */
  public static final long STORAGE_PER_NAME = 32 * 1024;

  public static final int CARD_CHARS = 2000;
  public static final int CAPABILITIES = 32;

  /** How many of its latest events a project keeps. */
  public static final int LOG_EVENTS = 10_000;

  /** How many unread offers one call for news may ask about. */
  public static final int OFFERS_CHECKED = 256;

  /** How many a project may have that were asked for, and again how many that edits made. */
  public static final int RESERVATIONS = 20_000;

  /** How many one call may reserve, and how many of an agent's edits are kept. */
  public static final int RESERVED_AT_ONCE = 1000;

  public static final int RESERVATION_REASON_CHARS = 500;
  public static final int RESERVATION_BYTES = 8192;

  /** What a reservation counts for in a project's storage, beside its text. */
  public static final int RESERVATION_ROW_BYTES = 256;

  public static final long EDIT_RESERVED_MS = 10 * 60_000;

  private static final long LONGEST_RESERVED_MS = 7 * 24 * 3_600_000L;

  private ProjectLimits() {}

  public static long requireReservedMs(long ttlMs) {
    if (ttlMs <= 0 || ttlMs > LONGEST_RESERVED_MS) {
      throw ErrorCode.BAD_REQUEST.because("A reservation lasts for some time, and 7 days at most.");
    }
    return ttlMs;
  }

  public static void requireReservedAtOnce(int count) {
    if (count == 0) {
      throw ErrorCode.BAD_REQUEST.because("Name something to reserve.");
    }
    if (count > RESERVED_AT_ONCE) {
      throw ErrorCode.TOO_LARGE.because(
          "One call may reserve "
              + RESERVED_AT_ONCE
              + " patterns. Name their folder, or quote the glob.");
    }
  }
}
