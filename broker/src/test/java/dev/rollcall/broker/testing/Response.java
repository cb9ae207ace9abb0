package dev.rollcall.broker.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rollcall.protocol.ErrorCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** An HTTP reply as it came off the socket, with header names in lower case. */
public record Response(int status, Map<String, String> headers, String body) {
  private static final ObjectMapper JSON = new ObjectMapper();

  public JsonNode json() {
    try {
      return JSON.readTree(body);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Response expect(int wanted) {
    assertThat(status).as(body).isEqualTo(wanted);
    return this;
  }

  /** Checks that this is the code's problem document, and returns its detail. */
  public String expect(ErrorCode code) {
    expect(code.httpStatus());
    assertThat(headers).containsEntry("content-type", "application/problem+json");
    assertThat(json().path("code").asText()).as(body).isEqualTo(code.name());
    return json().path("detail").asText();
  }

  /** The payloads of a reply to {@code /recv}, as JSON text. */
  public List<String> payloads() {
    return expect(200)
        .json()
        .path("messages")
        .valueStream()
        .map(m -> m.get("payload").toString())
        .toList();
  }

  public String cursor() {
    return json().get("cursor").textValue();
  }
}
