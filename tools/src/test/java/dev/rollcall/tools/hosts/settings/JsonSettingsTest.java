package dev.rollcall.tools.hosts.settings;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JsonSettingsTest {
  private static final List<String> SPACES =
      List.of("", " ", "\n", "\n\t", " // a, \"b\" }\n  ", " /* ], // */ ", "\n\n// c\n");
  private static final List<String> SCALARS =
      List.of("1.50", "-0", "1e400", "null", "true", "\"\\u00e9 😀 \\ud83d // ,\"", "\"\"");

  @TempDir Path folder;

  @Test
  void anyLayoutTakesOurEntryAndKeepsEveryCommentAndValueAsTyped() throws Exception {
    Path file = folder.resolve("settings.json");
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      String saved = pick(random, SPACES) + "{\"a\":" + container(random, 2, "{}") + "}\n";
      Files.writeString(file, saved);
      ObjectNode before = JsonSettings.commented(file).root();

      JsonSettings adding = JsonSettings.commented(file);
      adding.object(adding.root(), "a").putObject("ours").putArray("args").add("mcp");
      save(adding);
      JsonSettings removing = JsonSettings.commented(file);
      assertThat(removing.root()).as(saved).isEqualTo(adding.root());

      removing.object(removing.root(), "a").remove("ours");
      save(removing);
      assertThat(JsonSettings.commented(file).root()).as(saved).isEqualTo(before);
      assertThat(Files.readString(file)).isEqualToIgnoringWhitespace(saved);
    }
  }

  @Test
  void theCommentsAroundARemovedMemberStay() throws Exception {
    Path file = folder.resolve("settings.json");
    Files.writeString(file, "{ // all\n  \"ours\": 1, \"a\": 2, // on a\n  \"too\": 3 }");
    JsonSettings settings = JsonSettings.commented(file);
    settings.root().remove(List.of("ours", "too"));
    save(settings);
    assertThat(file).hasContent("{ // all\n \"a\": 2 // on a\n }");
  }

  private static void save(JsonSettings settings) throws Exception {
    settings.edited("edited");
    settings.changes().get(0).step().apply();
  }

  private static String container(Random random, int depth, String brackets) {
    List<String> members = new ArrayList<>();
    for (int i = random.nextInt(4); i > 0; i--) {
      String key = brackets.equals("{}") ? "\"k" + i + "\"" + pick(random, SPACES) + ":" : "";
      String value =
          depth > 0 && random.nextBoolean()
              ? container(random, depth - 1, pick(random, List.of("{}", "[]")))
              : pick(random, SCALARS);
      members.add(pick(random, SPACES) + key + pick(random, SPACES) + value);
    }
    return brackets.charAt(0)
        + String.join(",", members)
        + pick(random, SPACES)
        + brackets.charAt(1);
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
