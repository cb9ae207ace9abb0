package dev.rollcall.protocol.swarm;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.identity.GroupKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a pass reads from the broker, as of one moment.
 *
 * @param now the broker's clock, which times the whole swarm
 * @param upSince when the broker started
 * @param held whether the ledger is on hold
 * @param resumedAt when that hold last ended
 */
public record Snapshot(
    String project,
    long now,
    long upSince,
    SwarmSettings settings,
    Lease lease,
    boolean held,
    long resumedAt,
    List<Observation> agents,
    Pool pool,
    @Nullable Bottleneck bottleneck,
    ControllerState memory) {

  /** The same moment, as a member sees it who has opened its texts and checked its pool. */
  public Snapshot with(List<Observation> opened, Pool checked, @Nullable Bottleneck named) {
    return new Snapshot(
        project, now, upSince, settings, lease, held, resumedAt, opened, checked, named, memory);
  }

  /**
   * Who may act on the swarm.
   *
   * @param fence what a decision must show; each pass and each change of settings makes a new one
   */
  public record Lease(String controller, String member, long until, long fence) {
    public boolean excludes(String other, long now) {
      return now < until && !controller.equals(other);
    }
  }

  /**
   * The work that waits.
   *
   * @param open how many open requests a seat could claim, without the spent ones
   * @param oldest the id of the first of those
   * @param spent the unfinished requests that have cost {@link #SEATS_PER_REQUEST} seats
   */
  public record Pool(int open, @Nullable String oldest, List<String> spent) {
    public static final int SEATS_PER_REQUEST = 3;
  }

  /** An unbroken run of reports that name the same bottleneck. */
  public record Bottleneck(String name, long firstAt, long latestAt) {
    public static final int NAME_CHARACTERS = 200;
    private static final long CURRENT_MS = 15 * 60_000;

    /** On one line, so that two reports are the same however they were spaced. */
    public static String requireName(String typed) {
      String name = typed.replaceAll("(?U)\\s+", " ").strip();
      boolean fits =
          name.codePointCount(0, name.length()) <= NAME_CHARACTERS
              || GroupKey.isSealedWithin(name, 4 * NAME_CHARACTERS);
      if (name.isEmpty() || !fits) {
        throw ErrorCode.BAD_REQUEST.because(
            "Name the bottleneck in 1 to " + NAME_CHARACTERS + " characters.");
      }
      return name;
    }

    public Bottleneck named(String other) {
      return new Bottleneck(other, firstAt, latestAt);
    }

    public boolean isCurrent(long now) {
      return now - latestAt <= CURRENT_MS;
    }

    /** The run after one more report. */
    public static Bottleneck after(@Nullable Bottleneck run, String name, long now) {
      return run != null && run.isCurrent(now) && run.name.equalsIgnoreCase(name)
          ? new Bottleneck(run.name, run.firstAt, now)
          : new Bottleneck(name, now, now);
    }
  }
}
