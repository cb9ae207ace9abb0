package dev.rollcall.tools.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import java.util.List;

/** What a finished command left behind. */
public record Result(int exit, String out, String err) {
  /** Fails the test unless the command ended with this status. */
  public Result exited(int expected) {
    assertThat(exit).as("exit status of %s", this).isEqualTo(expected);
    return this;
  }

  public JsonNode json() {
    return Json.parse(out);
  }

  public List<JsonNode> jsonLines() {
    return out.lines().map(Json::parse).toList();
  }
}
