package dev.rollcall.broker.internal.projects.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.projects.Repository;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a code host's API is found and reached. */
class CodeHostsTest {
  @ParameterizedTest
  @CsvSource({
    "github, https://github.com, https://api.github.com",
    "github, https://acme.ghe.com, https://api.acme.ghe.com",
    "github, https://api.acme.ghe.com, https://api.acme.ghe.com",
    "github, https://git.example, https://git.example/api/v3",
    "gitlab, https://git.example/gitlab, https://git.example/gitlab/api/v4"
  })
  void aServersUrlLeadsToItsApi(String kind, String url, String api) {
    assertThat(CodeHost.of(kind, url).api()).hasToString(api);
  }

  @Test
  void goesThroughTheProxyThatTheVariablesName() throws IOException {
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      proxy.setSoTimeout(30_000);
      CodeHosts hosts =
          new CodeHosts(
              List.of(CodeHost.of("github", "https://git.invalid")),
              Map.of("HTTPS_PROXY", "127.0.0.1:" + proxy.getLocalPort()));
      CompletableFuture<Verdict> verdict =
          hosts.check(Repository.parse("git.invalid/acme/shop"), 0, "token", 1L << 40);
      try (Socket dialled = proxy.accept()) {
        assertThat(
                new BufferedReader(new InputStreamReader(dialled.getInputStream(), UTF_8))
                    .readLine())
            .startsWith("CONNECT git.invalid:443 ");
        dialled
            .getOutputStream()
            .write("HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
        assertThat(verdict.join()).isInstanceOf(Verdict.Outage.class);
      }
    }
  }
}
