package dev.rollcall.tools.timing;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Times at both sizes, by name. Safe for many threads. */
public final class Timings {
  private final Map<String, Map<Site, List<Double>>> times = new LinkedHashMap<>();

  public synchronized void add(String name, Site site, double millis) {
    times
        .computeIfAbsent(name, first -> new HashMap<>())
        .computeIfAbsent(site, first -> new ArrayList<>())
        .add(millis);
  }

  synchronized Set<String> names() {
    return Set.copyOf(times.keySet());
  }

  /** A table of medians. */
  public synchronized void print(String kind, Site usual, Site tenfold) {
    System.out.println("\n| " + kind + " | Usual, ms | Ten times, ms | Ratio |\n|---|---|---|---|");
    times.forEach(
        (name, bySite) -> {
          double small = median(bySite.get(usual));
          double large = median(bySite.get(tenfold));
          System.out.printf(
              Locale.ROOT, "| `%s` | %.1f | %.1f | %.1f |%n", name, small, large, large / small);
        });
  }

  private static double median(List<Double> times) {
    return times == null ? Double.NaN : times.stream().sorted().toList().get(times.size() / 2);
  }
}
