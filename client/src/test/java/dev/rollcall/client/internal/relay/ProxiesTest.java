package dev.rollcall.client.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.ProxyVariables;
import dev.rollcall.protocol.RelayUrl;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import okhttp3.Call;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxiesTest {
  private static final byte PASSWORD_METHOD = 2;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          https://relay.example   | other.example            | secure
          http://relay.example    |                          | plain
          https://relay.example   | *                        |
          https://relay.example   | a.example, Relay.Example |
          https://a.relay.example | .relay.example           |
          https://arelay.example  | relay.example            | secure
          https://192.0.2.7       | 192.0.2.0/24             |
          https://192.0.3.7       | 192.0.2.0/24,2.7         | secure
          https://[2001:db8::1]   | 2001:db8::/32            |
          https://[2001:db8::1]   | 192.0.2.7/x              | secure
          """)
  void theVariablesChooseAsCurlDoes(String relay, String noProxy, String expected) {
    Map<String, String> environment =
        Map.of(
            "https_proxy",
            "secure",
            "HTTPS_PROXY",
            "outranked",
            "HTTP_PROXY",
            "plain",
            "NO_PROXY",
            Objects.toString(noProxy, ""));

    assertThat(ProxyVariables.settingFor(RelayUrl.parse(relay), environment))
        .isEqualTo(Optional.ofNullable(expected));
  }

  @Test
  void aSocksProxyGetsItsPasswordAndTheRelaysName() throws Exception {
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      OkHttpClient.Builder client = new OkHttpClient.Builder();
      String setting = "socks5h://alice:s%40f%C3%A9@127.0.0.1:" + proxy.getLocalPort();
      String relay = "http://relay.example";
      Proxies.configure(client, RelayUrl.parse(relay), Map.of("ALL_PROXY", setting));
      Call call = client.build().newCall(new Request.Builder().url(relay).build());
      new Thread(new FutureTask<>(call::execute)).start();

      try (Socket caller = proxy.accept()) {
        InputStream in = caller.getInputStream();
        in.skipNBytes(1);
        assertThat(in.readNBytes(in.read())).contains(PASSWORD_METHOD);
        caller.getOutputStream().write(new byte[] {5, PASSWORD_METHOD});
        in.skipNBytes(1);
        assertThat(in.readNBytes(in.read())).asString(UTF_8).isEqualTo("alice");
        assertThat(in.readNBytes(in.read())).asString(UTF_8).isEqualTo("s@fé");
        caller.getOutputStream().write(new byte[] {1, 0});
        in.skipNBytes(4);
        assertThat(in.readNBytes(in.read())).asString(UTF_8).isEqualTo("relay.example");
      } finally {
        call.cancel();
      }
    }
  }
}
