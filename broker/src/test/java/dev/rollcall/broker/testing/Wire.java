package dev.rollcall.broker.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.SigningKey;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * One connection to a broker, speaking HTTP by hand so that tests control every byte. In the JSON
 * given to {@link #post}, a single quote stands for a double one.
 */
public final class Wire implements AutoCloseable {
  private final Socket socket;
  private final InputStream in;
  private final Map<String, String> headers = new LinkedHashMap<>();

  public Wire(int port) {
    this(connect(port));
  }

  public Wire(Socket socket) {
    this.socket = socket;
    try {
      socket.setSoTimeout(60_000);
      socket.setTcpNoDelay(true);
      in = new BufferedInputStream(socket.getInputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    header("Host", "127.0.0.1:" + socket.getPort());
  }

  /** Sets a header for every later request. */
  public Wire header(String name, String value) {
    headers.put(name, value);
    return this;
  }

  public Wire bearer(String token) {
    return header("Authorization", "Bearer " + token);
  }

  public Response tryLogIn(SigningKey key, String origin, long now) {
    return post("/login", Json.string(Login.sign(key, origin, now)));
  }

  /** Logs in under the loopback name, and uses the token from then on. */
  public Wire logIn(SigningKey key, long now) {
    Response reply = tryLogIn(key, "http://127.0.0.1:" + socket.getPort(), now).expect(200);
    return bearer(reply.json().get("token").textValue());
  }

  public Response get(String path) {
    return write(head("GET", path, 0)).read();
  }

  public Response post(String path, String json, Object... arguments) {
    return start(path, json, arguments).read();
  }

  /** Posts without waiting for the reply. */
  public Wire start(String path, String json, Object... arguments) {
    String body = json.replace('\'', '"').formatted(arguments);
    return write(head("POST", path, body.getBytes(UTF_8).length) + body);
  }

  /** A negative length leaves {@code Content-Length} out. */
  public String head(String method, String path, long length) {
    StringBuilder head = new StringBuilder(method + " " + path + " HTTP/1.1\r\n");
    headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
    return head + (length < 0 ? "" : "Content-Length: " + length + "\r\n") + "\r\n";
  }

  public Wire write(String text) {
    try {
      socket.getOutputStream().write(text.getBytes(UTF_8));
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Response read() {
    Response head = readHead();
    try {
      int length = Integer.parseInt(head.headers().getOrDefault("content-length", "0"));
      return new Response(head.status(), head.headers(), new String(in.readNBytes(length), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Response readHead() {
    int status = Integer.parseInt(readLine().split(" ")[1]);
    Map<String, String> received = new HashMap<>();
    for (String line = readLine(); !line.isEmpty(); line = readLine()) {
      String[] header = line.split(": ", 2);
      received.put(header[0].toLowerCase(Locale.ROOT), header[1]);
    }
    return new Response(status, received, "");
  }

  public String readLine() {
    try {
      ByteArrayOutputStream line = new ByteArrayOutputStream();
      for (int next = in.read(); next != '\n'; next = in.read()) {
        if (next < 0) {
          throw new EOFException("the broker closed the connection");
        }
        line.write(next);
      }
      return line.toString(UTF_8).stripTrailing();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** All that comes until the broker closes the connection. */
  public String readToEnd() throws IOException {
    return new String(in.readAllBytes(), UTF_8);
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Socket connect(int port) {
    try {
      return new Socket(InetAddress.getLoopbackAddress(), port);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
