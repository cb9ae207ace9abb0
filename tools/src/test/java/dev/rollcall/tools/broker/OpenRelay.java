package dev.rollcall.tools.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Running;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Bare requests to a {@code rollcall broker --open --json} that a test started. */
final class OpenRelay {
  static final String MAILBOX = "b".repeat(64) + "#api";

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port;

  OpenRelay(Running broker) {
    port = portOf(broker);
  }

  static int portOf(Running broker) {
    return Json.parse(broker.awaitOut("}").out()).get("port").asInt();
  }

  /** The broker's arguments, after those of a program that runs it. */
  static String[] command(String database, String... before) {
    Stream<String> own =
        Stream.of("broker", "--json", "--open", "--listen", "127.0.0.1:0", "--db", database);
    return Stream.concat(Stream.of(before), own).toArray(String[]::new);
  }

  /** A message whose payload is the number, padded to about the given size. */
  static String letter(int number, int bytes) {
    return "{\"to\":\"%s\",\"payload\":[%d,\"%s\"]}".formatted(MAILBOX, number, "x".repeat(bytes));
  }

  HttpResponse<String> send(int number, int bytes) {
    return post("/send", letter(number, bytes)).join();
  }

  /** Takes and acknowledges all the mail, and returns its numbers. */
  List<Integer> drain() {
    List<Integer> numbers = new ArrayList<>();
    for (String cursor = ""; ; ) {
      String request = "{\"me\":\"%s\",\"wait_ms\":0,\"ack\":\"%s\"}".formatted(MAILBOX, cursor);
      JsonNode reply = Json.parse(post("/recv", request).join().body());
      assertThat(reply.has("messages")).as(reply.path("detail").asText()).isTrue();
      if (reply.get("messages").isEmpty()) {
        return numbers;
      }
      reply.get("messages").forEach(message -> numbers.add(message.at("/payload/0").asInt()));
      cursor = reply.get("cursor").asText();
    }
  }

  CompletableFuture<HttpResponse<String>> post(String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .timeout(Running.PATIENCE)
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
  }

  /** Writes a request that claims {@code length} bytes, and never reads the reply. */
  Socket startRequest(String path, long length, byte[] body) throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(4096);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    String head =
        "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n".formatted(path, length);
    socket.getOutputStream().write(head.getBytes(UTF_8));
    socket.getOutputStream().write(body);
    return socket;
  }
}
