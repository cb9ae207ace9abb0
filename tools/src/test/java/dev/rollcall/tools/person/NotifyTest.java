package dev.rollcall.tools.person;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class NotifyTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final List<String> shown = new CopyOnWriteArrayList<>();
  private HttpServer stubs;
  private User ann;

  @BeforeEach
  void start() throws IOException {
    sandbox.startBroker();
    ann = sandbox.user("ann");
    stubs = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    stubs.createContext("/ntfy-secret", this::asNtfy);
    stubs.createContext("/slack-secret", this::asSlack);
    stubs.start();
  }

  @AfterEach
  void stop() {
    stubs.stop(0);
  }

  @Test
  void aCommandGetsEachItemOnceAndAgainAfterAnHourWithoutItsText() throws IOException {
    Path calls = Files.createFile(ann.folder().resolve("calls"));
    ann.ok("notify", "--", "sh", "-c", "cat >> \"$0\"", calls.toString(), "--json");
    Running asking =
        ann.start("ask", "human", "Secret plan?", "--option", "secret", "--timeout", "1d");
    eventually(() -> assertThat(Files.readAllLines(calls)).hasSize(1));
    for (int hours = 1; hours <= 2; hours++) {
      sandbox.clock().advance(Duration.ofMinutes(61));
      ann.ok("attention");
      eventually(() -> assertThat(Files.readAllLines(calls)).hasSize(2));
    }
    asking.stop();

    assertThat(Files.readAllLines(calls))
        .hasSize(2)
        .allSatisfy(
            line ->
                assertThat(Json.parse(line).fieldNames())
                    .toIterable()
                    .containsExactly("id", "kind", "from", "ts"));
  }

  @Test
  void aCallThatFailedIsMadeAgainSoonAndThenLessOften() throws IOException {
    Path calls = Files.createFile(ann.folder().resolve("calls"));
    String fourthWorks = "cat >> \"$0\"; [ $(wc -l < \"$0\") -ge 4 ]";
    ann.ok("notify", "--", "sh", "-c", fourthWorks, calls.toString());
    Running asking = ann.start("ask", "human", "Deploy?", "--timeout", "1d");
    eventually(() -> assertThat(Files.readAllLines(calls)).hasSize(1));
    for (int expected : List.of(2, 3, 3, 4, 4, 4, 4, 4, 4)) {
      sandbox.clock().advance(Duration.ofSeconds(70));
      ann.ok("attention");
      eventually(() -> assertThat(Files.readAllLines(calls)).hasSize(expected));
    }
    asking.stop();
  }

  @Test
  void ntfyAndSlackShowTheSameWordsAndNoMention() {
    for (String service : List.of("ntfy", "slack")) {
      shown.clear();
      ann.feed(
              (url(service + "-secret") + "\r\n").getBytes(UTF_8), "notify", "--url", "-", "--test")
          .exited(0);
      assertThat(shown).containsExactly("Rollcall: test has a question for you.");

      ann.ok("notify", "--with-text");
      Running asking = ann.start("ask", "human", "<!channel> & {{.x}} é?");
      eventually(() -> assertThat(shown).hasSize(2));
      assertThat(shown.get(1)).endsWith("#cli has a question for you.\n<!channel> & {{.x}} é?");
      asking.stop();
    }
  }

  @Test
  void aFailureHoldsUpNobodyAndIsReportedWithoutTheUrl() {
    Result set = ann.ok("notify", "--url", url("gone-secret"));
    Running asking = ann.start("ask", "human", "Go?");
    eventually(() -> assertThat(ann.run("doctor").out()).contains("status 404"));
    ann.ok("answer", ann.json("attention").get(0).get("id").asText(), "Go");
    assertThat(asking.finish().out()).isEqualTo("Go\n");

    for (Result said :
        List.of(
            set,
            ann.ok("--json", "notify"),
            ann.run("doctor"),
            ann.run("notify", "--test").exited(1),
            ann.run("notify", "--url", "ftp://gone-secret").exited(1))) {
      assertThat(said.out() + said.err()).doesNotContain("gone-secret");
    }
    ann.ok("notify", "--off");
    assertThat(ann.run("doctor").out()).doesNotContain("status 404");
  }

  private String url(String path) {
    return "http://127.0.0.1:" + stubs.getAddress().getPort() + "/" + path;
  }

  /** The body is the message, unless a template picks from it. */
  private void asNtfy(HttpExchange call) throws IOException {
    String body = new String(call.getRequestBody().readAllBytes(), UTF_8);
    shown.add(
        "yes".equals(call.getRequestHeaders().getFirst("X-Template"))
            ? Pattern.compile("\\{\\{\\.(\\w+)}}")
                .matcher(call.getRequestHeaders().getFirst("X-Message"))
                .replaceAll(field -> Json.parse(body).path(field.group(1)).asText("<no value>"))
            : body);
    reply(call, 200);
  }

  /**
   * It takes JSON with a text, in which what stands between angle brackets is a link or a mention.
   */
  private void asSlack(HttpExchange call) throws IOException {
    JsonNode text = Json.parse(call.getRequestBody().readAllBytes()).path("text");
    boolean valid =
        text.isTextual()
            && call.getRequestHeaders().getFirst("Content-Type").startsWith("application/json");
    if (valid) {
      shown.add(
          text.asText()
              .replaceAll("<.*?>", "MENTION")
              .replace("&lt;", "<")
              .replace("&gt;", ">")
              .replace("&amp;", "&"));
    }
    reply(call, valid ? 200 : 400);
  }

  private static void reply(HttpExchange call, int status) throws IOException {
    call.sendResponseHeaders(status, -1);
    call.close();
  }
}
