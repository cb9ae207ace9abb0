package dev.rollcall.tools.timing;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;

/**
 * Steps that leave a site about as large as they found it, so that they can be repeated. A step's
 * name starts with what it times.
 */
abstract class Script {
  interface Action {
    void on(Site site) throws Exception;
  }

  private record Step(String name, Action action) {}

  private final List<Step> steps = new ArrayList<>();
  private final List<String> excused = new ArrayList<>();
  private final String kind;
  private final int warmUps;
  private final int rounds;

  Script(String kind, int warmUps, int rounds) {
    this.kind = kind;
    this.warmUps = warmUps;
    this.rounds = rounds;
  }

  final void time(String name, Action action) {
    steps.add(new Step(name, action));
  }

  final void untimed(Action action) {
    time("", action);
  }

  /** Says why these, separated by commas, have no step. */
  final void excuse(String reason, String subjects) {
    excused.addAll(List.of(subjects.split(", ")));
    System.out.println("Not timed, as " + reason + ": " + subjects);
  }

  /** Runs once on each site, before the rounds. */
  void setUp(Site site) {}

  /** All that the product has of this kind. Each needs a step or an excuse. */
  abstract List<String> subjects(Site site) throws IOException;

  /** Each step runs on both sites in turn, so that both meet the same noise. */
  final void play(Site usual, Site tenfold, SoftAssertions faults) throws IOException {
    setUp(usual);
    setUp(tenfold);
    String only = System.getProperty("steps", ".*");
    List<Step> chosen = steps.stream().filter(step -> step.name.matches(only)).toList();
    Timings timings = new Timings();
    for (int round = -warmUps; round < Integer.getInteger("rounds", rounds); round++) {
      for (Step step : chosen) {
        // The second to run finds the processor's caches warm, so the sites take turns at that too.
        for (Site site : round % 2 == 0 ? List.of(usual, tenfold) : List.of(tenfold, usual)) {
          long began = System.nanoTime();
          try {
            step.action.on(site);
            if (round >= 0 && !step.name.isEmpty()) {
              timings.add(step.name, site, (System.nanoTime() - began) / 1e6);
            }
          } catch (Exception | AssertionError e) {
            faults.fail("Step %d, %s: %s", steps.indexOf(step), step.name, e);
          }
        }
      }
    }
    timings.print(kind, usual, tenfold);
    faults
        .assertThat(subjects(usual).stream().filter(subject -> !covers(subject)))
        .as("%s with neither a step nor an excuse", kind)
        .isEmpty();
  }

  private boolean covers(String subject) {
    return excused.contains(subject)
        || steps.stream()
            .map(step -> step.name.replaceFirst("^swarm web", "swarm"))
            .anyMatch(name -> name.matches(Pattern.quote(subject) + "([ ,].*)?"));
  }
}
