package dev.rollcall.tools.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.util.Map;

/** A running {@code rollcall dashboard}, and bare HTTP to it, with any headers at all. */
public record Dashboard(Running command) {
  record Answer(int status, String head, String body) {
    JsonNode json() {
      return Json.parse(body);
    }
  }

  public static Dashboard of(User user) {
    return new Dashboard(user.start("dashboard").awaitOut("\n"));
  }

  /** The newest link. */
  URI link() {
    return URI.create(command.out().lines().reduce((older, newer) -> newer).orElseThrow());
  }

  Answer enter(URI link) {
    String token = link.getFragment().substring("token=".length());
    return send("POST /api/enter", Json.string(Map.of("token", token)), host());
  }

  String host() {
    return "Host: " + link().getAuthority();
  }

  Answer send(String line, String body, String... headers) {
    byte[] bytes = body.getBytes(UTF_8);
    String head =
        "%s HTTP/1.1\r\n%s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
            .formatted(line, String.join("\r\n", headers), bytes.length);
    try (Socket socket = new Socket(link().getHost(), link().getPort())) {
      socket.getOutputStream().write(head.getBytes(UTF_8));
      socket.getOutputStream().write(bytes);
      String[] reply =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Answer(Integer.parseInt(reply[0].split(" ")[1]), reply[0], reply[1]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Comes in as a browser would. */
  public Visit visit() {
    return new Visit(this, "Authorization: Bearer " + enter(link()).json().path("key").asText());
  }

  public record Visit(Dashboard dashboard, String authorization) {
    Answer attempt(String name, Map<String, ?> request) {
      return dashboard.send(
          "POST /api/" + name, Json.string(request), dashboard.host(), authorization);
    }

    public JsonNode call(String name, Map<String, ?> request) {
      Answer answer = attempt(name, request);
      assertThat(answer.status()).as(answer.body()).isEqualTo(200);
      return answer.json();
    }

    public JsonNode call(String name) {
      return call(name, Map.of());
    }
  }
}
