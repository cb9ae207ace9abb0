package dev.rollcall.client;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Which relays answered, and what went wrong with the others. */
public record Reach(List<RelayUrl> answered, Map<RelayUrl, RollcallException> problems) {
  /** Throws unless a relay answered. A fault that someone must mend goes before an outage. */
  public Reach require() {
    if (!answered.isEmpty()) {
      return this;
    }
    List<String> outages = new ArrayList<>();
    for (RollcallException problem : problems.values()) {
      if (problem.code() != ErrorCode.RELAY_UNREACHABLE) {
        throw problem;
      }
      outages.add(problem.getMessage());
    }
    throw ErrorCode.RELAY_UNREACHABLE.because(String.join(" ", outages));
  }
}
