package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Replay one seed with {@code -Dseed=N}. */
class SimulationTest {
  @TempDir Path folder;

  @Test
  void everyPromiseHoldsThroughFaults() throws IOException {
    Long chosen = Long.getLong("seed");
    run(chosen == null ? 0 : chosen, chosen == null ? 12 : 1);
  }

  @Test
  @Tag("soak")
  @Tag("simulation")
  void everyPromiseHoldsForTenThousandSeeds() throws IOException {
    run(Long.getLong("seed", 0), Integer.getInteger("seeds", 10_000));
  }

  @Test
  void nobodyWhoHasGoneReadsOnAndNobodyElseIsLockedOut() throws IOException {
    runMembership(Long.getLong("seed", 0), Long.getLong("seed") == null ? 2 : 1);
  }

  @Test
  @Tag("soak")
  @Tag("simulation")
  void membershipHoldsForTwoHundredSeeds() throws IOException {
    runMembership(Long.getLong("seed", 0), Integer.getInteger("membershipSeeds", 200));
  }

  private void runMembership(long first, int seeds) throws IOException {
    Map<String, Integer> totals =
        forEachSeed(
            first,
            seeds,
            (seed, scratch, count) -> {
              try (MembershipSimulation story = new MembershipSimulation(seed, scratch, count)) {
                story.run();
              }
            });
    if (seeds > 1) {
      // Or the check of keys has had nothing to check.
      assertThat(totals).containsKeys("later texts kept from the gone", "earlier texts opened");
      // Each needs a person, so it must stay rare.
      assertThat(totals.getOrDefault("device logs forked", 0)).isLessThanOrEqualTo(seeds / 100);
    }
  }

  private void run(long first, int seeds) throws IOException {
    assertThat(forEachSeed(first, seeds, SimulationTest::mailAndProject)).containsKey("sent");
  }

  private static void mailAndProject(long seed, Path scratch, Consumer<String> count)
      throws IOException {
    try (Simulation simulation = new Simulation(seed, scratch, count)) {
      simulation.run();
    }
    if (seed % 3 == 0) {
      try (ProjectSimulation project =
          new ProjectSimulation(seed, Files.createDirectory(scratch.resolve("project")), count)) {
        project.run();
      }
    }
  }

  /** Goes on past the seeds that fail, and returns how often each event came. */
  private Map<String, Integer> forEachSeed(long first, int seeds, Story story) throws IOException {
    Map<String, Integer> totals = new TreeMap<>();
    List<Long> failed = new ArrayList<>();
    for (long seed = first; seed < first + seeds; seed++) {
      Path scratch = Files.createDirectory(folder.resolve("seed" + seed));
      try {
        story.run(seed, scratch, event -> totals.merge(event, 1, Integer::sum));
      } catch (RuntimeException | AssertionError e) {
        new AssertionError("Seed " + seed, e).printStackTrace();
        failed.add(seed);
      }
      org.assertj.core.util.Files.delete(scratch.toFile());
    }
    System.out.println(seeds + " seeds: " + totals);
    assertThat(failed).as("the seeds that broke a promise").isEmpty();
    return totals;
  }

  private interface Story {
    void run(long seed, Path scratch, Consumer<String> count) throws IOException;
  }
}
