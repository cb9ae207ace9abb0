package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Observation.Declared;
import dev.rollcall.protocol.swarm.Observation.Prompts;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Hosts' reports. They are kept in every project, since a swarm may be set up at any time. */
record HostReports(Tx tx) {
  void report(StoredAgent agent, Activity activity) throws SQLException {
    if (activity.prompt() != null) {
      tx.projects().withId(agent.project()).requireStorable(activity.prompt());
    }
    switch (activity.kind()) {
      case ACTIVE, TURN, OPERATOR_PROMPT, INPUT -> tx.leases().work(agent);
      case IDLE -> tx.leases().rest(agent);
      default -> {
        // A hold is neither work nor rest.
      }
    }
    note(agent.handle(), activity);
  }

  void note(String handle, Activity activity) throws SQLException {
    Report before =
        tx.sql
            .first(
                "SELECT reported FROM activity WHERE handle = ?",
                row -> Json.parse(row.getBytes("reported"), Report.class),
                handle)
            .orElse(Report.NOTHING);
    Report after = before.after(activity, tx.now());
    if (!after.equals(before)) {
      tx.sql.send(
          "INSERT INTO activity (handle, reported) VALUES (?, ?) ON CONFLICT (handle) DO UPDATE SET reported = excluded.reported",
          handle,
          Json.bytes(after));
      Declared declared = after.holds();
      tx.leases()
          .noteHoldUp(
              handle,
              after.prompts().open(),
              Math.max(declared.waitingUntil(), declared.cleanupUntil()));
    }
  }

  /** Closes the project's open prompts, whose words a sealed project must not hold. */
  void dropPrompts(String project) throws SQLException {
    for (String handle : in(project).keySet()) {
      note(handle, Activity.active());
    }
  }

  /** By handle. */
  Map<String, Report> in(String project) throws SQLException {
    return tx
        .sql
        .list(
            "SELECT handle, reported FROM agent JOIN activity USING (handle) WHERE project = ?",
            row ->
                Map.entry(
                    row.getString("handle"), Json.parse(row.getBytes("reported"), Report.class)),
            project)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /**
   * What an agent's host has reported under one handle, beyond working and resting.
   *
   * @param inTurn whether a turn runs that only the host can end
   * @param questionUntil how long it waits for its person's answer, at most
   */
  record Report(boolean inTurn, Prompts prompts, Declared declared, long questionUntil) {
    static final Report NOTHING =
        new Report(false, new Prompts(null, 0, 0), new Declared(0, 0, 0), 0);

    Report after(Activity activity, long now) {
      Prompts answered = new Prompts(null, prompts.serial(), prompts.inTurn());
      long waiting = declared.waitingUntil();
      long cleanup = declared.cleanupUntil();
      long typed = declared.operatorPromptAt();
      return switch (activity.kind()) {
        case ACTIVE -> new Report(inTurn, answered, declared, questionUntil);
        case TURN -> new Report(true, answered, declared, questionUntil);
        case OPERATOR_PROMPT ->
            new Report(true, answered, new Declared(waiting, cleanup, now), questionUntil);
        case INPUT -> new Report(inTurn, asking(activity.prompt()), declared, questionUntil);
        case IDLE ->
            new Report(false, new Prompts(null, prompts.serial(), 0), declared, questionUntil);
        case WAITING -> declaring(new Declared(end(waiting, activity, now), cleanup, typed));
        case CLEANUP -> declaring(new Declared(waiting, end(cleanup, activity, now), typed));
        case QUESTION -> new Report(inTurn, prompts, declared, end(questionUntil, activity, now));
      };
    }

    /** An open question counts as a wait. */
    Declared holds() {
      return new Declared(
          Math.max(declared.waitingUntil(), questionUntil),
          declared.cleanupUntil(),
          declared.operatorPromptAt());
    }

    /** Whether an observation is an eligible one. A wait within a turn is a tool call. */
    boolean isIdle(StoredAgent.Turns turns, long now) {
      return !inTurn && prompts.open() == null && (turns.idle() || turns.isWaiting(now));
    }

    private Prompts asking(@Nullable String prompt) {
      return Objects.equals(prompt, prompts.open())
          ? prompts
          : new Prompts(prompt, prompts.serial() + 1, prompts.inTurn() + 1);
    }

    private Report declaring(Declared holds) {
      return new Report(inTurn, prompts, holds, questionUntil);
    }

    // Ending a hold that is over already must not make the time since then look held.
    private static long end(long before, Activity hold, long now) {
      return hold.forMs() == 0 ? Math.min(before, now) : now + hold.forMs();
    }
  }
}
