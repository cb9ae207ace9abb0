package dev.rollcall.tools.doctor;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.tools.cli.Context;
import java.util.Optional;

/** Whether the session's handle still holds, if it has one. Asking is not being seen. */
record SessionCheck(Context context) {
  Optional<Check> run() {
    try (Rollcall client = context.client().open()) {
      Agent agent = Projects.of(client).agent();
      return agent.joined().map(joined -> examine(agent, joined));
    } catch (RollcallException e) {
      return Optional.of(Check.fail("session", e.getMessage()));
    }
  }

  private static Check examine(Agent agent, Joined joined) {
    try {
      agent.check();
      return Check.ok("session", "It is " + joined + ".");
    } catch (RollcallException e) {
      // Its own mail needs no handle, so this alone fails nothing.
      return Check.warn("session", "It joined as " + joined + ". " + e.getMessage());
    }
  }
}
