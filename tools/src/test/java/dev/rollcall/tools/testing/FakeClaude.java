package dev.rollcall.tools.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Claude Code as a server in this JVM meets it: its variables, its hooks and its inbox socket. */
public final class FakeClaude implements AutoCloseable {
  public static final long PID = ProcessHandle.current().parent().orElseThrow().pid();

  private final ServerSocketChannel inbox;
  private final List<String> wakes = new ArrayList<>();
  private final User user;
  private final McpHost mcp;
  private String conversation;

  public FakeClaude(User person, String conversation, String... options) throws IOException {
    this.conversation = conversation;
    Path socket = person.folder().resolve("inbox");
    Files.deleteIfExists(socket);
    inbox = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    inbox.bind(UnixDomainSocketAddress.of(socket)).configureBlocking(false);
    user =
        person
            .with("CLAUDE_PID", "" + PID)
            .with("CLAUDE_CODE_SESSION_ATTENDED", "1")
            .with("CLAUDE_CODE_SESSION_ID", conversation)
            .with("CLAUDE_CODE_MESSAGING_SOCKET", socket.toString())
            .with("CLAUDE_CODE_MESSAGING_TOKEN", "secret");
    List<String> command = new ArrayList<>(List.of("mcp"));
    command.addAll(List.of(options));
    mcp = new McpHost(user.start(command.toArray(String[]::new)), "claude-code");
    hook("SessionStart");
  }

  public McpHost mcp() {
    return mcp;
  }

  /** Runs the hook for an event, with further fields as names and values in turn. */
  public JsonNode hook(String event, Object... fields) {
    Result result = user.feed(input(event, fields), "hook", "claude").exited(0);
    return result.out().isEmpty() ? Json.object() : result.json();
  }

  /** Starts the hook that waits in the background. */
  public Running waiter() throws IOException {
    Running waiter = user.start("hook", "claude", "wait");
    try (OutputStream stdin = waiter.stdin()) {
      stdin.write(input("Stop"));
    }
    return waiter;
  }

  public void clear(String newConversation) {
    user.feed(input("SessionEnd", "reason", "clear"), "hook", "claude", "end").exited(0);
    conversation = newConversation;
    hook("SessionStart", "source", "clear");
  }

  /** What was posted to the inbox so far, by a caller that had the token. */
  public synchronized List<String> wakes() {
    try {
      for (SocketChannel caller = inbox.accept(); caller != null; caller = inbox.accept()) {
        String[] lines =
            new String(Channels.newInputStream(caller).readAllBytes(), UTF_8).split("\n");
        caller.close();
        if (Json.parse(lines[0]).path("token").asText().equals("secret")) {
          wakes.add(Json.parse(lines[1]).at("/message/content").asText());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return List.copyOf(wakes);
  }

  /** Waits for the wake of this number, from 1, and begins the turn that it causes. */
  public void beWoken(int number) {
    Correspondent.eventually(() -> assertThat(wakes()).hasSize(number));
    hook("UserPromptSubmit", "prompt", wakes().get(number - 1));
  }

  @Override
  public void close() throws IOException {
    mcp.hangUp();
    inbox.close();
  }

  private byte[] input(String event, Object... fields) {
    Map<String, Object> input = McpHost.pairs(fields);
    input.put("hook_event_name", event);
    input.put("session_id", conversation);
    return Json.bytes(input);
  }
}
