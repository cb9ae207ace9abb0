package dev.rollcall.tools.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.Broker;
import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Invite;
import dev.rollcall.tools.cli.Context;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/**
 * Runs everyday commands against a private broker, so that the JVM can list the classes they load.
 * Their outcomes do not matter: a class that is missed is only loaded more slowly.
 */
final class TrainingRun {
  private static final String REQUEST = "0".repeat(32);
  private static final List<String> COMMANDS =
      List.of(
          "whoami",
          "whoami --json",
          "peer list",
          "send self#b text --ttl 1h",
          "send self#b text --json",
          "inbox --as b",
          "send self text --as b",
          "inbox --json",
          "send nobody text",
          "listen --as c",
          "send self text",
          "discover",
          "discover --json",
          "status",
          "status --json",
          "history",
          "history --search text --json",
          "pair list",
          "project create crew",
          "project members crew",
          "join crew --name d --managed --as d",
          "join crew --name e --cap work --as e --json",
          "agents crew",
          "agents crew --json",
          "send crew/e text --as d",
          "request cap:work text --as d --id " + REQUEST,
          "wait --as e --timeout 1s --json",
          "inbox --as e",
          "requests --as e",
          "requests --as e --json",
          "claim " + REQUEST + " --as e",
          "complete " + REQUEST + " text --as e --json",
          "wait --as e --timeout 1s",
          "events crew",
          "events crew --json",
          "leave --as e",
          "presence idle --as d",
          "swarm crew init --quota 0 -- rollcall",
          "swarm tick --json",
          "swarm crew status",
          "--help");

  private static final String MCP_CALLS =
      """
      {"jsonrpc":"2.0","id":0,"method":"server/discover"}
      {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",\
      "capabilities":{"roots":{},"elicitation":{"form":{}}},"clientInfo":{"name":"claude-code","version":"1"}}}
      {"jsonrpc":"2.0","method":"notifications/initialized"}
      {"jsonrpc":"2.0","id":2,"method":"tools/list"}
      {"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"discover"}}
      {"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"receive_messages"}}
      """;

  private final BiConsumer<Context, List<String>> rollcall;

  /** The function runs one command line. */
  TrainingRun(BiConsumer<Context, List<String>> rollcall) {
    this.rollcall = rollcall;
  }

  void perform(Context real) throws IOException {
    Path home = real.cwd().resolve("home");
    try (Broker broker =
        Broker.builder().port(0).database(real.cwd().resolve("relay.db")).start()) {
      Map<String, String> env =
          Map.of(
              "HOME", home.toString(),
              "ROLLCALL_HOME", home.toString(),
              "ROLLCALL_URL", broker.url().toString());
      Context stage =
          new Context(
              env,
              real.cwd(),
              real.clock(),
              InputStream.nullInputStream(),
              OutputStream.nullOutputStream(),
              real.err(),
              () -> CompletableFuture.completedFuture(null),
              false);
      Rollcall present = stage.client().start();
      try (present) {
        COMMANDS.forEach(line -> rollcall.accept(stage, List.of(line.split(" "))));
        asHost(stage);
      }
      overTls(stage);
    }
  }

  /** As a relay on another machine is reached. */
  private void overTls(Context stage) throws IOException {
    Tls tls = Tls.generate(List.of("127.0.0.1"), stage.clock().instant());
    Path pem =
        Files.writeString(stage.cwd().resolve("tls.pem"), tls.certificatePem() + tls.keyPem());
    try (Broker broker = Broker.builder().port(0).tls(pem, pem).start()) {
      rollcall.accept(
          stage, List.of("init", new Invite(broker.url(), null, tls.fingerprint()).encode()));
    }
  }

  /** Plays an agent host: a server, its tools and a hook. */
  private void asHost(Context stage) {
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
    run(stage, new SequenceInputStream(input(MCP_CALLS), hookAtTheEnd), "mcp");
  }

  private void run(Context stage, InputStream in, String command) {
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
    rollcall.accept(context, List.of(command.split(" ")));
  }

  private static InputStream input(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }
}
