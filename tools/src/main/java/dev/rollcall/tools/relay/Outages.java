package dev.rollcall.tools.relay;

import dev.rollcall.client.Reach;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.cli.Context;

/** A relay that did not answer is never passed over in silence. */
public final class Outages {
  public static final String ROSTER_FULL =
      "The relay's roster is full, so new sessions are not listed and can be reached only by their exact id. Entries go three days after they were last heard from, or when the broker restarts; its --roster-cap makes more room.";

  private Outages() {}

  /** Takes in receipts, if the relays and the home's disk allow it, and else says why not. */
  public static void syncIfPossible(Rollcall client, Context context) {
    context.afterwards(() -> mention(client.sync(), context));
  }

  public static void mention(Reach reach, Context context) {
    reach.problems().values().forEach(problem -> context.note(problem.getMessage()));
    if (reach.answered().isEmpty()) {
      context.note("This is only what your home already knew.");
    }
  }
}
