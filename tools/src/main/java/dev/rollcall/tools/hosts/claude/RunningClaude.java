package dev.rollcall.tools.hosts.claude;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Claude Code: woken through its inbox socket, or by a waiting hook where that does not work. */
final class RunningClaude implements RunningHost {
  private final Context context;
  private final long pid = ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(0L);
  private final Path status;
  private final @Nullable String inbox;
  private final AtomicLong posts = new AtomicLong();
  private volatile boolean inboxIsDoubtful;

  RunningClaude(Context context, Path folder) {
    status = folder.resolve("sessions/" + pid + ".json");
    this.context = context;
    inbox = context.variable("CLAUDE_CODE_MESSAGING_SOCKET");
  }

  @Override
  public String name() {
    return "claude";
  }

  @Override
  public boolean isScripted() {
    // `claude -p` is sdk-cli, and the Agent SDKs are sdk-py and sdk-ts.
    return context.env().getOrDefault("CLAUDE_CODE_ENTRYPOINT", "").startsWith("sdk-");
  }

  @Override
  public @Nullable String firstConversation() {
    String id = context.variable("CLAUDE_CODE_SESSION_ID");
    return id == null ? RunningHost.super.firstConversation() : id;
  }

  @Override
  public String link() {
    return "claude-" + pid;
  }

  @Override
  public boolean continuesTurns() {
    return true;
  }

  @Override
  public @Nullable Waker waker(String conversation) {
    String socket = inbox;
    return socket == null ? null : notice -> post(socket, notice);
  }

  /** Each finished turn offers another waiting hook, and each costs a process. */
  @Override
  public boolean wantsAttendant(int present) {
    return present == 0 && (inbox == null || inboxIsDoubtful);
  }

  @Override
  public void wakeWentUnheard() {
    inboxIsDoubtful = true;
  }

  /** No hook follows Esc, or an answered prompt. The session's status file shows both. */
  @Override
  public @Nullable Kind unreported(long sinceMs) {
    JsonNode session;
    try {
      session = Json.parse(Files.readAllBytes(status));
    } catch (IOException | RollcallException absentOrHalfWritten) {
      return null;
    }
    if (session.path("statusUpdatedAt").asLong() <= sinceMs) {
      return null;
    }
    return switch (session.path("status").asText()) {
      case "idle" -> Kind.TURN_ABORTED;
      case "busy" -> Kind.INPUT_GIVEN;
      default -> null;
    };
  }

  private void post(String socket, String notice) throws IOException {
    ObjectNode auth = Json.object().put("type", "auth");
    auth.put("token", context.variable("CLAUDE_CODE_MESSAGING_TOKEN"));
    ObjectNode message = Json.object().put("type", "user");
    // Claude Code drops a message that repeats the one before it.
    String numbered = notice + " (" + posts.incrementAndGet() + ")";
    message.putObject("message").put("role", "user").put("content", numbered);
    HostProgram.post(socket, auth, message);
  }
}
