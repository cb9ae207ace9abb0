package dev.rollcall.tools.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.tools.Main;
import dev.rollcall.tools.cli.Context;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The part of the {@link Rehearsal} that plays a host: a server, its tools and a hook. */
final class AgentRehearsal {
  private static final String REQUESTS =
      """
      {"jsonrpc":"2.0","id":0,"method":"server/discover"}
      {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",\
      "capabilities":{"roots":{},"elicitation":{"form":{}}},"clientInfo":{"name":"claude-code","version":"1"}}}
      {"jsonrpc":"2.0","method":"notifications/initialized"}
      {"jsonrpc":"2.0","id":2,"method":"tools/list"}
      {"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"discover"}}
      {"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"receive_messages"}}
      """;

  private AgentRehearsal() {}

  static void perform(Context stage) {
    InputStream hookAtTheEnd =
        new InputStream() {
          @Override
          public int read() {
            run(stage, input("{\"hook_event_name\":\"Stop\",\"session_id\":\"a\"}"), "hook claude");
            return -1;
          }

          @Override
          public int read(byte[] into, int offset, int length) {
            return read();
          }
        };
    run(stage, input(""), "project create hosted");
    run(stage, input(""), "join hosted --name a --as a");
    run(stage, new SequenceInputStream(input(REQUESTS), hookAtTheEnd), "mcp");
  }

  private static void run(Context stage, InputStream in, String command) {
    Map<String, String> env = new HashMap<>(stage.env());
    ProcessHandle.current().parent().ifPresent(host -> env.put("CLAUDE_PID", "" + host.pid()));
    env.put("CLAUDE_CODE_SESSION_ID", "a");
    Context context =
        new Context(
            env,
            stage.cwd(),
            stage.clock(),
            in,
            stage.out(),
            stage.err(),
            CompletableFuture::new,
            false);
    Main.run(context, List.of(command.split(" ")));
  }

  private static InputStream input(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }
}
