package dev.rollcall.tools.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.Broker;
import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/**
 * Uses Rollcall as people and agents do, in a scratch home, so that a JVM can note the classes it
 * loads. Outcomes do not matter: a class that is missed is only loaded more slowly.
 */
final class TrainingRun {
  private static final String REQUEST = "0".repeat(32);
  private static final String COMMANDS =
      """
      whoami
      whoami --json
      peer list
      send self#b text --ttl 1h
      send self#b text --json
      inbox --as b
      send self text --as b
      inbox --json
      send nobody text
      listen --as c
      send self text
      discover
      discover --json
      status
      status --json
      history
      history --search text --json
      pair list
      project members crew
      join crew --name d --managed --as d
      join crew --name e --cap work --as e --json
      agents crew
      agents crew --json
      send crew/e text --as d
      request cap:work text --as d --id REQUEST
      wait --as e --timeout 1s --json
      inbox --as e
      requests --as e
      requests --as e --json
      claim REQUEST --as e
      complete REQUEST text --as e --json
      events crew
      events crew --json
      leave --as e
      presence idle --as d
      swarm crew init --quota 0 -- rollcall
      swarm tick --json
      swarm crew status
      --help
      """;

  private static final String HANDSHAKE =
      """
      {"protocolVersion":"2025-11-25","capabilities":{"roots":{},"elicitation":{"form":{}}},\
      "clientInfo":{"name":"claude-code","version":"1"}}""";

  private static final String TOOL_CALLS =
      """
      {"name":"join_project","arguments":{"project":"crew","name":"a","caps":["mcp"]}}
      {"name":"discover"}
      {"name":"send_message","arguments":{"to":"crew/a","text":"text"}}
      {"name":"send_message","arguments":{"to":"self#b","text":"text"}}
      {"name":"post_request","arguments":{"target":"cap:mcp","text":"text"}}
      {"name":"receive_messages"}
      {"name":"claim_request"}
      """;

  private final BiConsumer<Context, List<String>> rollcall;
  private final Context real;
  private final Path folder;

  /** The function runs one command line. */
  TrainingRun(BiConsumer<Context, List<String>> rollcall, Context real, Path folder) {
    this.rollcall = rollcall;
    this.real = real;
    this.folder = folder;
  }

  Path folder() {
    return folder;
  }

  /** What puts a process in the scratch home. It takes this process for its agent host. */
  Map<String, String> environment() {
    return Map.of(
        "HOME", folder.toString(),
        "ROLLCALL_HOME", folder.resolve("home").toString(),
        "CLAUDE_PID", Long.toString(ProcessHandle.current().pid()),
        "CLAUDE_CODE_SESSION_ID", "a");
  }

  /** Starts a broker with TLS, as on another machine, and gives the home a project there. */
  Broker startBroker() throws IOException {
    Tls tls = Tls.generate(List.of("127.0.0.1"), real.clock().instant());
    Path pem = Files.createDirectories(folder).resolve("tls.pem");
    Files.writeString(pem, tls.certificatePem() + tls.keyPem());
    Broker broker =
        Broker.builder().port(0).database(folder.resolve("relay.db")).tls(pem, pem).start();
    run("init " + new Invite(broker.url(), null, tls.fingerprint()).encode(), "");
    run("project create crew", "");
    return broker;
  }

  void runCommands() {
    Rollcall present = stage("").client().start();
    try (present) {
      COMMANDS.replace("REQUEST", REQUEST).lines().forEach(line -> run(line, ""));
    }
  }

  /** Plays the host of an MCP server, and ends its input. */
  void host(Process server) throws IOException {
    BufferedReader answers = server.inputReader(UTF_8);
    try (Writer requests = server.outputWriter(UTF_8)) {
      ask(requests, answers, "initialize", HANDSHAKE);
      requests.write("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
      ask(requests, answers, "tools/list", "{}");
      for (String call : TOOL_CALLS.lines().toList()) {
        ask(requests, answers, "tools/call", call);
      }
      for (String event : List.of("PreToolUse", "PostToolUse", "Stop")) {
        run("hook claude", "{\"hook_event_name\":\"" + event + "\",\"session_id\":\"a\"}");
      }
    }
  }

  private static void ask(Writer requests, BufferedReader answers, String method, String params)
      throws IOException {
    requests.write(
        "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":%s}\n"
            .formatted(method, params));
    requests.flush();
    String line = answers.readLine();
    while (line != null && !(line.startsWith("{") && Json.parse(line).has("id"))) {
      line = answers.readLine();
    }
  }

  private void run(String line, String input) {
    rollcall.accept(stage(input), List.of(line.split(" ")));
  }

  private Context stage(String input) {
    return new Context(
        environment(),
        folder,
        real.clock(),
        new ByteArrayInputStream(input.getBytes(UTF_8)),
        OutputStream.nullOutputStream(),
        new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
        () -> CompletableFuture.completedFuture(null),
        false);
  }
}
