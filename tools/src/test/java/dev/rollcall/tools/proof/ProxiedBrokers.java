package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Two broker processes on one database, behind nginx as the manual configures it. */
final class ProxiedBrokers {
  private static final String NGINX = "/usr/sbin/nginx";
  private static final String AROUND_THE_MANUALS =
      """
      daemon off; master_process off; pid nginx.pid;
      events {}
      http {
        access_log off;
        client_body_temp_path body; proxy_temp_path proxy;
        fastcgi_temp_path fastcgi; scgi_temp_path scgi; uwsgi_temp_path uwsgi;
        %s
      }
      """;

  final Invite invite;

  private final Sandbox sandbox;
  private final TestPostgres database;
  private final String url = "http://127.0.0.1:" + Sandbox.freePort();
  private final int[] ports = new int[2];
  private final Running[] brokers = new Running[2];
  private final List<Running> everStarted = new ArrayList<>();

  ProxiedBrokers(Sandbox sandbox, TestPostgres database) throws IOException {
    assumeTrue(Files.isExecutable(Path.of(NGINX)), "nginx is not installed");
    this.sandbox = sandbox;
    this.database = database;
    start(0);
    start(1);
    startNginx();
    sandbox.useRelay(url);
    invite = Invite.parse(operator(0).ok("invite", "--url", url).out());
  }

  void kill(int broker) {
    brokers[broker].kill();
  }

  /** On the port that it had before, if it had one. */
  void start(int broker) {
    String command =
        "broker --json --queue-cap 1000000 --db %s --url %s --listen 127.0.0.1:%d"
            .formatted(database.url(), url, ports[broker]);
    brokers[broker] = operator(broker).start(command.split(" ")).awaitOut("}");
    ports[broker] = Json.parse(brokers[broker].out()).get("port").asInt();
    everStarted.add(brokers[broker]);
  }

  String logs() {
    return everStarted.stream().map(Running::err).collect(Collectors.joining());
  }

  private User operator(int broker) {
    return sandbox.user("broker" + broker).with("PGPASSWORD", TestPostgres.PASSWORD);
  }

  private void startNginx() throws IOException {
    String manual = Files.readString(Checkout.PROJECT.resolve("docs/operations.md"));
    String block =
        manual
            .split("```nginx\n", 2)[1]
            .split("```", 2)[0]
            .replace("10.0.0.1:7655", "127.0.0.1:" + ports[0])
            .replace("10.0.0.2:7655", "127.0.0.1:" + ports[1])
            .replace("443 ssl", URI.create(url).getAuthority())
            .replaceAll("ssl_.*", "");
    assertThat(block).as("only this test's brokers are named").doesNotContain(":7655");
    User proxy = sandbox.user("nginx");
    Files.writeString(proxy.folder().resolve("nginx.conf"), AROUND_THE_MANUALS.formatted(block));
    Running nginx =
        proxy.startProgram(NGINX, "-p", proxy.folder() + "/", "-c", "nginx.conf", "-e", "stderr");
    // It writes this file once it listens.
    await()
        .atMost(Running.PATIENCE)
        .failFast(() -> assertThat(nginx.isAlive()).as(nginx.err()).isTrue())
        .until(() -> Files.exists(proxy.folder().resolve("nginx.pid")));
  }
}
