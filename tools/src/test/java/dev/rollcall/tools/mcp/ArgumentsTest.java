package dev.rollcall.tools.mcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arguments as hosts and models really send them. */
class ArgumentsTest {
  private static final Tool TOOL =
      new Tool(
          "tool",
          "",
          Stream.of("to", "text", "session", "in_reply_to", "caps", "id", "page", "result")
              .map(name -> Tool.Parameter.optional(name, ""))
              .toList(),
          (conversation, call) -> "");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "wait_for_previous",
        "task_progress",
        "description",
        "explanation",
        "reason",
        "random_string"
      })
  void whatAHostAddsIsIgnoredAndNamed(String name) {
    assertThat(new Call(TOOL, Map.of(name, true), null, () -> true).checkArguments())
        .contains("Ignored", name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sesion",
        "sessionId",
        "inReplyTo",
        "reply_to",
        "capabilities",
        "Text",
        "request_id",
        "pgae"
      })
  void aNearMissIsRefused(String name) {
    assertThatThrownBy(new Call(TOOL, Map.of(name, "x"), null, () -> true)::checkArguments)
        .hasMessageContaining(name);
  }

  @ParameterizedTest
  @ValueSource(strings = {"[\"review\", \"build\"]", " [\"review\",\"build\"]\n"})
  void anArrayMayComeAsText(String text) {
    assertThat(caps(text)).containsExactly("review", "build");
  }

  @Test
  void textThatIsNoArrayOfStringsIsRefused() {
    assertThat(caps("[]")).isNull();
    assertThatThrownBy(() -> caps("[1]")).hasMessageContaining("array of strings");
    assertThatThrownBy(() -> caps("[\"review\"")).hasMessageContaining("array of strings");
  }

  private static List<String> caps(String text) {
    return new Call(TOOL, Map.of("caps", text), null, () -> true).optionalTexts("caps");
  }
}
