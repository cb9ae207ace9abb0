package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.User;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A real MCP server under Claude Code's protocol, with the site's queued mail unread. */
final class Tools extends Script {
  private final Map<Site, McpHost> hosts = new HashMap<>();

  Tools() {
    super(1, 5);
    tool("join_project", "project", "web", "name", "coder", "caps", List.of(Site.OWN_WORK));
    hook("UserPromptSubmit");
    hook("PreToolUse");
    tool("discover");
    tool("send_message", "to", "peer-1#api", "text", Prose.message(1));
    untimed(site -> site.id = site.client.send("peer-1#api", "hello").id());
    toolOnId("message_status");
    tool("board");
    tool("history");
    tool("set_summary", "summary", Prose.line(1));
    tool("post_request", "target", "cap:docs", "text", Prose.message(1));
    untimed(Site::postRequest);
    toolOnId("claim_request");
    toolOnId("renew_claim");
    toolOnId("release_request");
    untimed(site -> hosts.get(site).ok("claim_request", "id", site.id));
    toolOnId("complete_request");
    tool("receive_messages");
    tool("declare_wait", "minutes", 0);
    tool("report_bottleneck", "name", "reviews");
    hook("PostToolUse");
    hook("Stop");
    untimed(site -> site.id = site.project.createBot("bot-" + Hex.random(4)).name());
    time(
        "Tool `revoke_bot`",
        site -> hosts.get(site).ok("revoke_bot", "project", "web", "name", site.id));
    tool("leave_project");
  }

  @Override
  void setUp(Site site) {
    site.queueFor("hosted");
    try (Rollcall visit = site.session("hosted").open()) {
      visit.fetch();
    }
    hosts.put(site, new McpHost(underClaude(site).start("mcp", "--admin"), "claude-code"));
  }

  private void tool(String name, Object... arguments) {
    time("Tool `" + name + "`", site -> hosts.get(site).ok(name, arguments));
  }

  private void toolOnId(String name) {
    time("Tool `" + name + "`", site -> hosts.get(site).ok(name, "id", site.id));
  }

  private void hook(String event) {
    byte[] input = Json.bytes(Map.of("hook_event_name", event, "session_id", "hosted"));
    time(
        "Hook `" + event + "`",
        site -> assertThat(underClaude(site).feed(input, "hook", "claude").err()).isEmpty());
  }

  private static User underClaude(Site site) {
    return site.user
        .as(null)
        .with("CLAUDE_CODE_SESSION_ID", "hosted")
        .with("CLAUDE_PID", "" + ProcessHandle.current().pid());
  }
}
