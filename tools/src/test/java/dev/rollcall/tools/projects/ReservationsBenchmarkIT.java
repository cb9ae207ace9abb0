package dev.rollcall.tools.projects;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Reservations;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Prints what a whole hook before an edit costs with 10,000 reservations, against none. */
@Tag("bench")
class ReservationsBenchmarkIT {
  private static final int PAIRS = 60;
  private static final int WARM_UP = 10;
  private static final List<String> SHAPES =
      List.of("src/m%d/", "src/main/File%d.java", "src/m%d/**/*.md", "**/Test%d.java");

  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void aHookWithTenThousandReservationsAndWithNone() throws IOException {
    Shop shop = new Shop(bob);
    User crowded = inAHost(shop.admit(sandbox.user("ann")));
    User alone = inAHost(sandbox.user("cy"));
    Projects projects = Projects.of(bob.client());
    projects.create("blog");
    projects.named("blog").invite("cy", alone.key(), Member.Role.MEMBER);
    Reservations lead = shop.lead().reservations();
    for (int from = 0; from < 10_000; from += 1000) {
      List<String> patterns =
          IntStream.range(from, from + 1000).mapToObj(i -> SHAPES.get(i % 4).formatted(i)).toList();
      lead.reserve(crowded.folder(), patterns, Reservations.DEFAULT_TTL, "A reason");
    }
    List<McpHost> servers = List.of(join(crowded, "shop"), join(alone, "blog"));
    Correspondent.eventually(
        () -> assertThat(edit(crowded, "Test9999.java")).contains("lead has reserved"));

    List<Double> ratios = new ArrayList<>();
    List<Double> times = new ArrayList<>();
    for (int pair = -WARM_UP; pair < PAIRS; pair++) {
      String file = "src/main/Free" + pair + ".java";
      boolean crowdedFirst = pair % 2 == 0;
      double first = millis(crowdedFirst ? crowded : alone, file);
      double second = millis(crowdedFirst ? alone : crowded, file);
      if (pair >= 0) {
        ratios.add(crowdedFirst ? first / second : second / first);
        times.add(crowdedFirst ? second : first);
      }
    }
    System.out.printf(
        "A hook with none: %.0f ms. With 10,000: %.3f times that (median of %d pairs).%n",
        median(times), median(ratios), PAIRS);
    long began = System.nanoTime();
    assertThat(crowded.json("reservations", "src/m4/a")).hasSize(1);
    System.out.printf(
        "A command that reads all 10,000: %d ms.%n", (System.nanoTime() - began) / 1_000_000);
    for (McpHost server : servers) {
      server.hangUp();
    }
  }

  private static User inAHost(User person) {
    person.shell("git init -q").exited(0);
    return person
        .with("CLAUDE_PID", "" + ProcessHandle.current().pid())
        .with("CLAUDE_CODE_SESSION_ID", "one");
  }

  private static McpHost join(User user, String project) {
    McpHost host = new McpHost(user.start("mcp"), "claude-code");
    host.ok("join_project", "project", project, "name", "web");
    return host;
  }

  private static double millis(User user, String file) {
    long began = System.nanoTime();
    assertThat(edit(user, file)).doesNotContain("deny");
    return (System.nanoTime() - began) / 1e6;
  }

  private static String edit(User user, String file) {
    Map<String, Object> event =
        Map.of(
            "hook_event_name",
            "PreToolUse",
            "session_id",
            "one",
            "tool_name",
            "Write",
            "tool_input",
            Map.of("file_path", user.folder() + "/" + file));
    return user.feed(Json.string(event).getBytes(UTF_8), "hook", "claude").exited(0).out();
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
