package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Broadcast;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.List;
import java.util.stream.Collectors;

/** Broadcasts as people see them in a list: one line each. */
final class BroadcastText {
  private static final int CHARACTERS = 300;

  private BroadcastText() {}

  static String line(Broadcast broadcast, Context context) {
    return Terminal.oneLine(
        "%s %s from %s%s, %s%s: %s"
            .formatted(
                broadcast.pinned() ? "Pin" : "Broadcast",
                Text.shortId(broadcast.id()),
                broadcast.from(),
                broadcast.cap() == null ? "" : " for cap:" + broadcast.cap(),
                Units.ago(context.clock().millis() - broadcast.ts()),
                broadcast.attachments().isEmpty() ? "" : ", with files",
                Terminal.excerpt(broadcast.text(), CHARACTERS)));
  }

  /** The latest, and then an empty line. Nothing for none. */
  static String lines(List<Broadcast> all, int shown, Context context) {
    int hidden = Math.max(0, all.size() - shown);
    return all.isEmpty()
        ? ""
        : all.stream()
            .skip(hidden)
            .map(broadcast -> line(broadcast, context))
            .collect(
                Collectors.joining(
                    "\n",
                    hidden == 0 ? "" : hidden + " earlier: see --search or --json.\n",
                    "\n\n"));
  }
}
