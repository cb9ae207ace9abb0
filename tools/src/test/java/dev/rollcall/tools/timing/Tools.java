package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.User;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A real MCP server under Claude Code's protocol, with the site's queued mail unread. */
final class Tools extends Script {
  private final Map<Site, McpHost> hosts = new HashMap<>();

  Tools() {
    super("Tools and hooks", 1, 5);
    hook("SessionStart");
    tool("join_project", "project", "web", "name", "coder", "caps", List.of(Site.OWN_WORK));
    hook("UserPromptSubmit");
    hook("PreToolUse");
    hook("PreToolUse", "tool_name", "Write", "tool_input", Map.of("file_path", "free/A.java"));
    hook("PermissionRequest", "tool_name", "Bash");
    hook("PostToolUseFailure");
    mail();
    board();
    tool("reserve", "patterns", List.of("lib/cart/", "lib/**/*.css"));
    tool("reserve", "release", true);
    tool("ask_human", "text", Answers.QUESTION);
    untimed(Answers::asThePerson);
    tool("declare_wait", "minutes", 0);
    tool("report_bottleneck", "name", "reviews");
    hook("PostToolUse");
    hook("Stop", "background_tasks", List.of("build"));
    hook("TurnStart");
    hook("Stop");
    hook("NoticeMissed");
    hook("StopFailure");
    hook("Notification");
    untimed(s -> s.id = s.project.createBot("bot-" + Hex.random(4)).name());
    tool("revoke_bot", "project", "web", "name", "ID");
    tool("leave_project");
    excuse("it ends the conversation", "ENDED");
  }

  @Override
  void setUp(Site site) {
    site.queueFor("hosted");
    try (Rollcall visit = site.session("hosted").open()) {
      visit.fetch();
    }
    // Fetched files go there.
    String scratch = "-Djava.io.tmpdir=" + site.newcomer().folder();
    hosts.put(
        site,
        new McpHost(
            underClaude(site).with("ROLLCALL_JAVA_OPTS", scratch).start("mcp", "--admin"),
            "claude-code"));
    // Some tools are offered only in a project.
    hosts.get(site).ok("join_project", "project", "web", "name", "coder");
  }

  @Override
  List<String> subjects(Site site) {
    return Stream.concat(
            hosts
                .get(site)
                .request("tools/list", Map.of())
                .get("tools")
                .valueStream()
                .map(tool -> Json.text(tool, "name")),
            Stream.of(HostEvent.Kind.values()).map(Enum::name))
        .toList();
  }

  private void mail() {
    tool("discover");
    tool("send_message", "to", "peer-1#api", "text", Prose.message(1));
    tool("send_message", "to", "peer-1#api", "text", "Log", "attach", List.of("build.log"));
    untimed(s -> s.id = s.client.send("peer-1#api", "hello").id());
    tool("message_status", "id", "ID");
    tool("history");
    tool("set_summary", "summary", Prose.line(1));
    tool("receive_messages");
  }

  private void board() {
    tool("board");
    tool("board", "search", "größe nie");
    tool("broadcast", "text", Prose.message(1));
    tool("post_request", "target", "cap:docs", "text", Prose.message(1));
    untimed(Site::postRequest);
    tool("board", "id", "ID");
    tool("claim_request", "id", "ID");
    tool("renew_claim", "id", "ID");
    tool("release_request", "id", "ID");
    tool("reassign_request", "id", "ID", "target", "web/coder");
    tool("claim_request");
    tool("complete_request", "id", "ID", "attach", List.of("build.log"));
    tool("fetch_attachment", "id", "ID");
  }

  /** Among the arguments, ID is what an earlier step made. */
  private void tool(String name, Object... arguments) {
    time(
        name + " " + new TreeSet<>(McpHost.pairs(arguments).keySet()),
        s ->
            hosts
                .get(s)
                .ok(name, Stream.of(arguments).map(it -> it.equals("ID") ? s.id : it).toArray()));
  }

  private void hook(String name, Object... fields) {
    Map<String, Object> event = McpHost.pairs(fields);
    event.putAll(Map.of("hook_event_name", name, "session_id", "hosted"));
    time(
        HookFormat.event(event).kind()
            + " hook"
            + (event.containsKey("tool_input") ? " of an edit" : ""),
        s -> {
          event.put("cwd", s.user.folder().toString());
          assertThat(underClaude(s).feed(Json.bytes(event), "hook", "claude").err()).isEmpty();
        });
  }

  private static User underClaude(Site site) {
    return site.user
        .as(null)
        .with("CLAUDE_CODE_SESSION_ID", "hosted")
        .with("CLAUDE_PID", "" + ProcessHandle.current().pid());
  }
}
