package dev.rollcall.tools.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.conversation.Conversations;
import dev.rollcall.tools.hook.HookEvents;
import dev.rollcall.tools.hook.ToolCheck;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each host's hooks, in the form that the real ones send. */
class EventsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User ann = sandbox.user("ann").with("COPILOT_AGENT_SESSION_ID", "s");
  private final Context context =
      new Context(
          ann.env(),
          ann.folder(),
          sandbox.clock(),
          InputStream.nullInputStream(),
          OutputStream.nullOutputStream(),
          System.err,
          CompletableFuture::new,
          false);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          claude   | PreToolUse | Edit         | {'new_string': {'path': 'no'}, 'file_path': '/w/a'} | /w/a
          claude   | PreToolUse | NotebookEdit | {'notebook_path': '/w/n.ipynb'}   | /w/n.ipynb
          claude   | PreToolUse | Read         | {'file_path': '/w/a'}             |
          claude   | PreToolUse | Bash         | {'command': '*** Add File: a'}    |
          claude   | PreToolUse | Write        | {'file_path': 'a\\u0000'}         |
          codex    | PreToolUse | apply_patch  | {'command': '*** Update File: a b\\r\\n*** Move to: ../c\\n+*** Add File: no\\n*** Delete File: /d'} | /w/a b,/c,/d
          codex    | PreToolUse | Bash         | {'command': 'apply_patch <<E\\n*** Add File: a'} | /w/a
          opencode | PreToolUse | apply_patch  | {'patchText': '*** Add File: a'}  | /w/a
          kilo     | PreToolUse | write        | {'filePath': 'src/./a'}           | /w/src/a
          copilot  | PreToolUse | Edit         | '*** Add File: a'                 | /w/a
          gemini   | BeforeTool | replace      | {'file_path': 'a'}                | /w/a
          cline    | PreToolUse | editor       | {'path': '/w/a'}                  | /w/a
          """)
  void aToolCallNamesTheFilesThatItWillChange(
      String host, String name, String tool, String input, String files) throws IOException {
    HostEvent call =
        running(host)
            .event(
                fields(name, "'cwd': '/w', 'tool_name': '" + tool + "', 'tool_input': " + input));

    assertThat(call.kind()).isEqualTo(Kind.TOOL_STARTED);
    assertThat(call.edits())
        .map(Path::toString)
        .containsExactly(files == null ? new String[0] : files.split(","));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          qwen    | UserPromptSubmit | 'prompt': 'hi', 'submitted_prompt': 'hi'  | OPERATOR_PROMPT
          qwen    | UserPromptSubmit | 'prompt': ''                              | TURN_STARTED
          gemini  | BeforeAgent      | 'prompt': 'hi'                            | OPERATOR_PROMPT
          gemini  | BeforeAgent      | 'prompt': '[Rollcall notice] Mail'        | TURN_STARTED
          gemini  | Notification     | 'notification_type': 'ToolPermission'     | INPUT_ASKED
          copilot | UserPromptSubmit | 'prompt': '[Rollcall notice] Mail'        | TURN_STARTED
          copilot | Notification     | 'notification_type': 'permission_prompt'  | INPUT_ASKED
          copilot | SessionEnd       | 'reason': 'user_exit'                     | ENDED
          copilot | SessionEnd       | 'reason': 'complete'                      | OTHER
          """)
  void eventsMeanWhatTheyDoInThatHost(String host, String name, String more, Kind kind)
      throws IOException {
    assertThat(running(host).event(fields(name, more)).kind()).isEqualTo(kind);
  }

  @ParameterizedTest
  @CsvSource({"rollcall-send_message,true", "rollcall-other-send_message,false", "bash,false"})
  void copilotIsToldToAllowOurToolsAndNoOthers(String tool, boolean allowed) {
    RunningHost copilot = running("copilot");
    HostEvent asked = copilot.event(Map.of("hookName", "permissionRequest", "toolName", tool));
    assertThat(copilot.output(asked, HookAnswer.NONE).contains("allow")).isEqualTo(allowed);
  }

  @Test
  void aCopilotSubagentsHookGoesToItsParent() throws IOException {
    String input = "{\"session_id\":\"sub\",\"agent_id\":\"sub\",\"parent_agent_id\":\"s\"}";
    assertThat(Hosts.named("copilot").linkForHook(context, input))
        .isEqualTo(running("copilot").link());
  }

  @Test
  void aCheckStopsACallOnceInATurnAndOneThatFailsStopsNothing() throws IOException {
    ToolCheck broken =
        (conversation, call) -> {
          throw new IllegalStateException("broken");
        };
    RunningHost pi = running("pi");
    try (Conversations conversations = new Conversations(context, pi, 20, Runnable::run)) {
      HookEvents events =
          new HookEvents(pi, conversations, List.of(broken, EditStopper.CHECK), Path.of("/w"));
      HostEvent edit =
          events.read(fields("PreToolUse", "'tool_name': 'edit', 'tool_input': {'path': 'a'}"));

      assertThat(pi.output(edit, events.answer(edit))).contains("\"deny\"", "Held: [/w/a]");
      assertThat(events.answer(edit)).isEqualTo(HookAnswer.NONE);
      events.answer(new HostEvent(Kind.TURN_FINISHED, "s"));
      assertThat(events.answer(edit).stop()).isNotNull();
    }
  }

  private RunningHost running(String host) {
    return Hosts.named(host).running(context, "link");
  }

  private static Map<String, Object> fields(String name, String more) throws IOException {
    String json = "{'session_id': 's', 'hook_event_name': '" + name + "', " + more + "}";
    return HookFormat.read(new ByteArrayInputStream(json.replace('\'', '"').getBytes(UTF_8)));
  }
}
