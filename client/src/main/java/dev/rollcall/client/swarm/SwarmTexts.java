package dev.rollcall.client.swarm;

import dev.rollcall.client.internal.projects.ProjectTexts;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.Snapshot.Bottleneck;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.protocol.swarm.SwarmStatus.Finding;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Seals and opens a swarm's words: prompts, the bottleneck, and the reasons that may quote them.
 */
record SwarmTexts(ProjectTexts texts) {
  private static final String BOTTLENECK = "bottleneck";
  private static final String FINDING = "finding";
  private static final String UNREADABLE = "(a text that does not open)";

  Activity sealPrompt(String agent, String prompt) {
    return Activity.input(texts.sealAlike("prompt/" + agent, prompt));
  }

  String sealBottleneck(String name) {
    return texts.sealAlike(BOTTLENECK, name);
  }

  Decision seal(Decision decision) {
    return new Decision(
        decision.fence(),
        decision.actions().stream().map(this::seal).toList(),
        decision.endings(),
        decision.hung(),
        decision.memory(),
        withReasons(decision.status(), reason -> texts.seal(FINDING, reason)));
  }

  /** A bottleneck that does not open is left out, so that it wakes nobody. */
  Snapshot open(Snapshot stored) {
    Bottleneck run = stored.bottleneck();
    return stored.with(
        stored.agents().stream().map(this::open).toList(),
        stored.pool(),
        run == null ? null : texts.tryOpen(BOTTLENECK, run.name()).map(run::named).orElse(null));
  }

  SwarmRecord open(SwarmRecord stored) {
    SwarmStatus status = stored.status();
    return new SwarmRecord(
        stored.settings(),
        stored.lease(),
        stored.held(),
        status == null
            ? null
            : withReasons(status, reason -> texts.tryOpen(FINDING, reason).orElse(UNREADABLE)),
        stored.history());
  }

  private Observation open(Observation agent) {
    String prompt = agent.prompts().open();
    return prompt == null
        ? agent
        : agent.withPrompt(texts.tryOpen("prompt/" + agent.name(), prompt).orElse(UNREADABLE));
  }

  private Step seal(Step step) {
    String told = Text.excerpt(step.reason(), Step.TOLD_CHARACTERS);
    return new Step(step.action(), step.agent(), texts.seal("notice/" + step.type(), told));
  }

  private static SwarmStatus withReasons(SwarmStatus status, UnaryOperator<String> change) {
    List<Finding> findings =
        status.findings().stream()
            .map(found -> new Finding(found.code(), found.agent(), change.apply(found.reason())))
            .toList();
    return status.with(findings);
  }
}
