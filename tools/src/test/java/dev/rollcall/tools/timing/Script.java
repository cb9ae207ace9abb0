package dev.rollcall.tools.timing;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** Steps that leave a site about as large as they found it, so that they can be repeated. */
abstract class Script {
  private record Step(String name, Consumer<Site> action) {}

  private final List<Step> steps = new ArrayList<>();
  private final int warmUps;
  private final int rounds;

  Script(int warmUps, int rounds) {
    this.warmUps = warmUps;
    this.rounds = rounds;
  }

  final void time(String name, Consumer<Site> action) {
    steps.add(new Step(name, action));
  }

  final void untimed(Consumer<Site> action) {
    time("", action);
  }

  /** Runs once on each site, before the rounds. */
  void setUp(Site site) {}

  /** Each step runs on both sites in turn, so that both meet the same noise. Returns table rows. */
  final List<String> play(Site usual, Site tenfold) {
    setUp(usual);
    setUp(tenfold);
    Map<String, List<double[]>> times = new LinkedHashMap<>();
    for (int round = -warmUps; round < rounds; round++) {
      for (Step step : steps) {
        double[] pair = new double[2];
        // The second to run finds the processor's caches warm, so the sites take turns at that too.
        int first = Math.floorMod(round, 2);
        for (int side : new int[] {first, 1 - first}) {
          pair[side] = millis(step, side == 0 ? usual : tenfold);
        }
        if (round >= 0 && !step.name.isEmpty()) {
          times.computeIfAbsent(step.name, name -> new ArrayList<>()).add(pair);
        }
      }
    }
    return times.entrySet().stream().map(row -> row(row.getKey(), row.getValue())).toList();
  }

  private static double millis(Step step, Site site) {
    long began = System.nanoTime();
    step.action.accept(site);
    return (System.nanoTime() - began) / 1e6;
  }

  private static String row(String name, List<double[]> pairs) {
    double usual = median(pairs, 0);
    double tenfold = median(pairs, 1);
    return String.format(
        Locale.ROOT, "| %s | %.1f | %.1f | %.1f |", name, usual, tenfold, tenfold / usual);
  }

  private static double median(List<double[]> pairs, int side) {
    return pairs.stream().mapToDouble(pair -> pair[side]).sorted().toArray()[pairs.size() / 2];
  }
}
