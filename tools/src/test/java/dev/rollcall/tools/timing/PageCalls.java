package dev.rollcall.tools.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.Envelope;
import dev.rollcall.tools.dashboard.Dashboard;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.McpHost;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the page asks of a running dashboard. {@code PageBenchmark} times the views. */
final class PageCalls extends Script {
  private final Map<Site, Dashboard.Visit> visits = new HashMap<>();

  PageCalls() {
    super("The page's calls", 2, 5);
    call("sync", "attention", "roll", "conversations", "projects", "devices", "project/info");
    call("project/board", "project/agents", "project/targets", "project/swarm");
    call("project/broadcasts", "project/reservations", "project/events");
    for (String list : List.of("project/board", "project/broadcasts")) {
      ask(list + ", searching in vain", "words", "größe nie");
    }
    ask("project/agent", "agent", "agent-7");
    ask("messages", "conversation", "peer-7");
    ask("send", "to", "peer-7#person", "text", Prose.message(1));
    untimed(s -> s.id = Envelope.newId());
    ask("project/post", "target", "cap:docs", "text", Prose.message(1), "priority", "low");
    call("project/request");
    ask("project/reassign", "target", "cap:test");
    call("project/cancel");
    untimed(s -> s.id = Envelope.newId());
    ask("project/broadcast", "text", Prose.message(1), "pin", true);
    call("project/unpin");
    untimed(s -> s.id = s.person.ask(Prose.line(1), List.of()));
    ask("answer", "text", "yes");
    untimed(s -> s.id = s.neighbours.writeToPerson());
    call("dismiss");
    excuse(
        "each is one timed call of the library",
        "pair/request, pair/accept, pair/reject, devices/revoke, resend, seen");
  }

  @Override
  void setUp(Site site) {
    visits.put(site, Dashboard.of(site.user).visit());
  }

  @Override
  List<String> subjects(Site site) throws IOException {
    Pattern entry = Pattern.compile("\"([a-z/]+)\",\\s+(request ->|this::)");
    Path sources = Checkout.PROJECT.resolve("tools/src/main/java/dev/rollcall/tools/dashboard");
    List<String> calls = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(sources, "*Calls.java")) {
      for (Path file : files) {
        entry.matcher(Files.readString(file)).results().forEach(it -> calls.add(it.group(1)));
      }
    }
    assertThat(calls).contains("project/board");
    return calls;
  }

  private void call(String... names) {
    Stream.of(names).forEach(name -> ask(name));
  }

  private void ask(String step, Object... fields) {
    time(
        step,
        s -> {
          Map<String, Object> request = McpHost.pairs(fields);
          request.putAll(Map.of("project", "web", "id", s.id, "limit", 50));
          visits.get(s).call(step.split(",")[0], request);
        });
  }
}
