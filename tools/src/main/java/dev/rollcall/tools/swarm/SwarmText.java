package dev.rollcall.tools.swarm;

import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Passes and statuses, for people. */
final class SwarmText {
  static final String NO_SWARMS =
      "No swarm is set up in this home. See `rollcall swarm NAME init --help`.";

  private SwarmText() {}

  static String action(Controller.Act act) {
    return line(act.swarm(), word(act.action()), act.agent(), act.reason());
  }

  static String finding(Controller.Found found) {
    return line(found.swarm(), found.code(), found.agent(), found.reason());
  }

  static String capacity(SwarmStatus status) {
    SwarmStatus.Capacity capacity = status.capacity();
    Long since = capacity.pendingSince();
    return Terminal.oneLine(Units.count(capacity.seats(), "seat") + "; " + capacity.reason() + ".")
        + (since == null
            ? ""
            : "\nThe raise was first asked for " + Units.ago(status.at() - since) + ".");
  }

  static String status(SwarmStatus status) {
    List<String> parts = new ArrayList<>();
    parts.add(capacity(status));
    Table agents = new Table("AGENT", "STATE", "IDLE SINCE", "IDLE TICKS", "INPUT TICKS", "NEXT");
    for (SwarmStatus.Agent agent : status.agents()) {
      Long since = agent.idleSince();
      agents.row(
          agent.name(),
          agent.state(),
          since == null ? null : Units.ago(status.at() - since),
          agent.idleTicks(),
          agent.inputTicks(),
          agent.next());
    }
    parts.add(status.agents().isEmpty() ? "No agent is online." : agents.toString());
    Table findings = new Table("FINDING", "AGENT", "REASON");
    status.findings().forEach(found -> findings.row(found.code(), found.agent(), found.reason()));
    parts.add(status.findings().isEmpty() ? "No findings." : findings.toString());
    return String.join("\n\n", parts);
  }

  private static String line(String swarm, String what, @Nullable String agent, String reason) {
    return Terminal.oneLine(
        swarm + ": " + what + (agent == null ? "" : " " + agent) + ": " + reason);
  }

  private static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
