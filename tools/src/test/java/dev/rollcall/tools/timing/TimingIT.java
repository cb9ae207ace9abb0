package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Sandbox;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Prints what routes, library calls, commands, tools and hooks take at the usual size and at ten
 * times that. {@code -Dparts=routes,tools} chooses parts.
 */
@Tag("bench")
class TimingIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @Test
  void everythingAtBothSizes() {
    Map<String, Script> parts = new LinkedHashMap<>();
    parts.put("routes", new Routes());
    parts.put("library", new Calls());
    parts.put("commands", new Commands());
    parts.put("tools", new Tools());
    parts.put("rare", new RareCommands());
    List<String> chosen =
        List.of(System.getProperty("parts", "routes,library,commands,tools").split(","));
    assertThat(parts.keySet()).containsAll(chosen);

    try (Site usual = new Site(sandbox, 1);
        Site tenfold = new Site(sandbox, 10)) {
      System.out.println("| What | Usual, ms | Ten times, ms | Ratio |\n|---|---|---|---|");
      chosen.forEach(part -> parts.get(part).play(usual, tenfold).forEach(System.out::println));
    }
  }
}
