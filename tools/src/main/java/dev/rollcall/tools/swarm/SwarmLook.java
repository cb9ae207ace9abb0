package dev.rollcall.tools.swarm;

import dev.rollcall.client.Home;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.cli.Context;

/** Tells others what {@code swarm status} would print now. */
public record SwarmLook(Swarms swarms, Home home, Context context) {
  public SwarmStatus at(String project) {
    SwarmFolder folder = new SwarmFolder(home, project);
    return new Pass(swarms, folder, context, ControllerSettings.USUAL_INTERVAL).look();
  }
}
