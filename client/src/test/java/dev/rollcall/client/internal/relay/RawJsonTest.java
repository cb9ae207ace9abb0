package dev.rollcall.client.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.RollcallException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RawJsonTest {
  @Test
  void oneOddPayloadDoesNotSpoilItsBatch() {
    String deep = "{\"a\":" + "[".repeat(5000) + "]".repeat(5000) + "}";
    String twice = "{\"a\":1, \"a\":" + "9".repeat(5000) + "}";
    String good = "{\"é\":\"}\\\"\"}";
    String items =
        Stream.of("7", deep, "\"x\"", twice, good)
            .map(item -> "{\"received_at\":1,\"payload\": " + item + " }")
            .collect(Collectors.joining(","));

    assertThat(RawJson.batch("{\"later\":[{}],\"messages\":[" + items + "],\"cursor\":\"c\"}"))
        .isEqualTo(new Relay.Batch(List.of("{}", deep, "{}", twice, good), "c", 0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "<html>",
        "{}",
        "[]",
        "{\"messages\":[",
        "{\"messages\":[1]}",
        "{\"messages\":[{\"payload\":{"
      })
  void anythingElseIsRefused(String reply) {
    assertThatThrownBy(() -> RawJson.batch(reply)).isInstanceOf(RollcallException.class);
  }
}
