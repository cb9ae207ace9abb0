package dev.rollcall.client.projects;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Mail;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.projects.Acquaintances;
import dev.rollcall.client.internal.projects.Brokers;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Member;
import java.util.Objects;
import java.util.Optional;

/** Mail between an agent and a member who wrote to it without joining, and so has no name. */
record Answers(Rollcall client, Projects projects) {
  private static final int SEARCHED_MESSAGES = 1000;

  /** Where the member wrote from: the message that the draft answers, or else their latest. */
  Address addressFor(String project, Draft draft) {
    String id = Naming.fold(Objects.requireNonNullElse(draft.inReplyTo(), ""));
    return client.history(draft.to(), "", SEARCHED_MESSAGES).stream()
        .filter(mail -> !mail.outgoing() && mail.id().startsWith(id))
        .map(Mail::from)
        .reduce((older, newer) -> newer)
        .filter(writer -> isMember(project, writer.pubkey()))
        .orElseThrow(
            () ->
                ErrorCode.UNKNOWN_AGENT.because(
                    "A direct message goes to an agent, or answers a member who wrote. There is nothing from a member "
                        + draft.to()
                        + " to answer. `rollcall agents` lists the agents."));
  }

  /** {@code PROJECT/AGENT}, if this home has written to the sender and its owner is a member. */
  Optional<String> nameOf(Address sender) {
    for (Acquaintances known : Acquaintances.all(client.foundation().files())) {
      Optional<String> agent = known.agentAt(sender);
      if (agent.isPresent() && isMember(known.project(), sender.pubkey())) {
        return Optional.of(known.project() + "/" + agent.get());
      }
    }
    return Optional.empty();
  }

  private boolean isMember(String project, Pubkey key) {
    try {
      return projects.named(project).members().stream().map(Member::pubkey).anyMatch(key::equals);
    } catch (RollcallException e) {
      if (Brokers.mayPass(e)) {
        throw e;
      }
      return false;
    }
  }
}
