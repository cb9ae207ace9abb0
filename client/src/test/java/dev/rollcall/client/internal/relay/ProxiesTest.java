package dev.rollcall.client.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.RelayUrl;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxiesTest {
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

    assertThat(Proxies.settingFor(RelayUrl.parse(relay), environment))
        .isEqualTo(Optional.ofNullable(expected));
  }
}
