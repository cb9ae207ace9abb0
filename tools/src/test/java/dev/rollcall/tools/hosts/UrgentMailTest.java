package dev.rollcall.tools.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Broadcasts;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.conversation.Conversations;
import dev.rollcall.tools.hook.HookEvents;
import dev.rollcall.tools.hook.ToolCheck;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UrgentMailTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private User ann;
  private Context context;

  @Test
  void urgentMailStopsOneCallAndQuietNewsOnlyRidesAlong() throws Exception {
    Shop shop = new Shop(bob);
    Broadcasts leads = shop.lead().board().broadcasts();
    ann = shop.admit(sandbox.user("ann"));
    context =
        new Context(
            ann.env(),
            ann.folder(),
            sandbox.clock(),
            InputStream.nullInputStream(),
            OutputStream.nullOutputStream(),
            System.err,
            CompletableFuture::new,
            false);

    RunningHost pi = running("pi");
    try (Conversations conversations = new Conversations(context, pi, 20, Runnable::run)) {
      HookEvents events =
          new HookEvents(pi, conversations, List.of(ToolCheck::urgentMail), Path.of("/w"));
      HostEvent prompt = events.read(fields("UserPromptSubmit", "'prompt': 'hi'"));
      HostEvent push = events.read(fields("PreToolUse", "'tool_name': 'bash'"));
      HostEvent read =
          events.read(fields("PreToolUse", "'tool_name': 'mcp__rollcall__receive_messages'"));
      HostEvent end = events.read(fields("Stop", "'cwd': '/w'"));
      events.answer(prompt);
      Agent api =
          conversations
              .calling(prompt.conversation())
              .presence()
              .projects()
              .join("shop", Joining.as("api"));

      leads.post(NewBroadcast.of("Quiet"));
      api.collect();
      assertThat(events.answer(push)).isEqualTo(HookAnswer.NONE);
      assertThat(events.answer(end).forAgent()).isNull();
      assertThat(events.answer(prompt).forAgent()).contains("A broadcast");
      assertThat(events.answer(prompt).forAgent()).isNull();

      assertThat(new ProcessBuilder("git", "init", "-q", ann.folder().toString()).start().waitFor())
          .isZero();
      api.reservations().reserve(ann.folder(), List.of("src/"), Duration.ofMinutes(1), "");
      sandbox.clock().advance(Duration.ofMinutes(2));
      api.collect();
      assertThat(events.answer(end).forAgent()).isNull();
      assertThat(events.answer(prompt).forAgent()).contains("a notice");

      leads.post(NewBroadcast.of("Stop").withUrgent(true));
      api.collect();
      assertThat(events.answer(read).stop()).isNull();
      assertThat(events.answer(push).stop()).contains("urgent").doesNotContain("Stop");
      assertThat(events.answer(push).stop()).isNull();
      events.answer(end);
      events.answer(prompt);
      assertThat(events.answer(push).stop()).isNull();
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
