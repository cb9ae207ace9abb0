package dev.rollcall.tools.relay;

import dev.rollcall.client.Reach;
import dev.rollcall.tools.cli.Context;

/** A relay that did not answer is never passed over in silence. */
public final class Outages {
  private Outages() {}

  public static void mention(Reach reach, Context context) {
    reach.problems().values().forEach(problem -> context.note(problem.getMessage()));
    if (reach.answered().isEmpty()) {
      context.note("This is only what your home already knew.");
    }
  }
}
