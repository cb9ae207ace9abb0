package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Sandbox;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Prints what routes, library calls, commands, tools, hooks and the page's calls take at the usual
 * size and at ten times that. It fails if one of them has neither a step nor an excuse. {@code
 * -Dparts=library,tools} chooses parts, and {@code -Dsteps=board.*} steps that need no other.
 * {@code -Drounds} and {@code -Dscale} change the rest.
 */
@Tag("bench")
class TimingIT {
  private static final Map<String, Supplier<Script>> PARTS =
      Map.of(
          "library",
          Calls::new,
          "commands",
          Commands::new,
          "tools",
          Tools::new,
          "page",
          PageCalls::new);

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @Test
  void everythingAtBothSizes() throws IOException {
    List<String> chosen =
        List.of(System.getProperty("parts", "library,commands,tools,page").split(","));
    assertThat(PARTS.keySet()).containsAll(chosen);

    try (Site usual = new Site(sandbox, 1);
        Site tenfold = new Site(sandbox, Integer.getInteger("scale", 10))) {
      Timings routes = new Timings();
      usual.routes.record(usual, routes);
      Set<String> allRoutes = tenfold.routes.record(tenfold, routes);
      SoftAssertions faults = new SoftAssertions();
      for (String part : chosen) {
        PARTS.get(part).get().play(usual, tenfold, faults);
      }
      routes.print("Routes", usual, tenfold);
      if (chosen.containsAll(PARTS.keySet())) {
        faults
            .assertThat(allRoutes.stream().filter(route -> !routes.names().contains(route)))
            .as("routes that no step reached, but for one that only refuses old clients")
            .containsExactly("POST /api/news");
      }
      faults.assertAll();
    }
  }
}
