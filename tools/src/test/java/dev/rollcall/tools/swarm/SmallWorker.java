package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.WorkRequest;
import java.time.Duration;
import java.util.List;

/** A seat that claims whatever is open, and waits when nothing is. */
final class SmallWorker {
  private SmallWorker() {}

  public static void main(String[] none) throws InterruptedException {
    try (Rollcall client = Rollcall.builder().open()) {
      Agent agent = Projects.of(client).agent();
      while (true) {
        List<WorkRequest> open = agent.requests(WorkRequest.State.OPEN);
        if (open.isEmpty()) {
          agent.idle();
          agent.await(Duration.ofHours(1));
        } else {
          work(agent, open.get(0));
        }
      }
    }
  }

  private static void work(Agent agent, WorkRequest request) {
    try {
      agent.claim(request.id());
      agent.complete(request.id(), "did " + request.text());
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.ALREADY_CLAIMED) {
        throw e;
      }
    }
  }
}
