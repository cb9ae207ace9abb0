package dev.rollcall.client.internal.person;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Attention;
import dev.rollcall.client.Notifier;
import dev.rollcall.client.internal.relay.Proxies;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/** One call of a notifier. No failure's words hold its URL or its arguments. */
final class NotifierCall {
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  // ntfy refuses a message of over 4,096 bytes.
  private static final int TEXT_CHARS = 600;
  private static final int NAME_CHARS = 130;

  private NotifierCall() {}

  static void make(Notifier notifier, Attention item, Map<String, String> environment) {
    if (notifier instanceof Notifier.Url url) {
      post(url, words(item, url.withText()), environment);
    } else {
      run((Notifier.Command) notifier, item, environment);
    }
  }

  private static String words(Attention item, boolean withText) {
    String need =
        switch (item.kind()) {
          case QUESTION -> "has a question for you";
          case PROMPT -> "waits at a permission prompt";
          case BUDGET -> "has spent its wake budget";
          case SILENT -> "holds a request of yours, and is silent";
          case FINDING -> "has a finding for you";
          case PAIRING -> "asks for pairing";
          case MAIL -> "has sent you mail";
        };
    String line =
        "Rollcall: " + Text.visible(Text.excerpt(item.from(), NAME_CHARS)) + " " + need + ".";
    String options =
        item.options().isEmpty() ? "" : " (" + String.join(" / ", item.options()) + ")";
    return withText ? line + "\n" + Text.excerpt(item.text() + options, TEXT_CHARS) : line;
  }

  /**
   * Slack shows {@code text}, in which three characters would make links and mentions. ntfy would
   * show the whole body, so its headers have it fill a template with {@code message}.
   */
  private static void post(Notifier.Url notifier, String words, Map<String, String> environment) {
    HttpUrl url = HttpUrl.get(notifier.url());
    ObjectNode body =
        Json.object()
            .put("text", words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))
            .put("mrkdwn", false)
            .put("message", words);
    Request.Builder request =
        new Request.Builder()
            .url(url)
            .header("X-Template", "yes")
            .header("X-Message", "{{.message}}")
            .post(RequestBody.create(Json.bytes(body), MediaType.get("application/json")));
    if (!url.username().isEmpty() || !url.password().isEmpty()) {
      request.header("Authorization", Credentials.basic(url.username(), url.password(), UTF_8));
    }
    OkHttpClient.Builder builder =
        new OkHttpClient.Builder().callTimeout(PATIENCE).followRedirects(false);
    Proxies.configure(
        builder, new RelayUrl(url.isHttps(), url.host(), url.port(), ""), environment);
    OkHttpClient client = builder.build();
    try (Response response = client.newCall(request.build()).execute()) {
      if (!response.isSuccessful()) {
        throw failed(notifier, "answered with status " + response.code());
      }
    } catch (IOException e) {
      throw failed(
          notifier,
          "could not be reached, or did not answer in 10 seconds ("
              + e.getClass().getSimpleName()
              + ")");
    } finally {
      client.connectionPool().evictAll();
    }
  }

  private static void run(
      Notifier.Command notifier, Attention item, Map<String, String> environment) {
    ObjectNode input = (ObjectNode) Json.parse(Json.bytes(item));
    if (!notifier.withText()) {
      input.remove("text");
      input.remove("options");
    }
    ProcessBuilder builder =
        new ProcessBuilder(notifier.words())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD);
    builder.environment().putAll(environment);
    try {
      Process process = builder.start();
      // One that never reads would block the write, until it is ended below.
      CompletableFuture.runAsync(() -> feed(process, Json.string(input) + "\n"));
      if (!process.waitFor(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        throw failed(notifier, "had not ended after 10 seconds, and was stopped");
      }
      if (process.exitValue() != 0) {
        throw failed(notifier, "exited with " + process.exitValue());
      }
    } catch (IOException e) {
      throw failed(notifier, "could not be started");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failed(notifier, "was interrupted");
    }
  }

  private static void feed(Process process, String input) {
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write(Text.utf8(input));
    } catch (IOException ignored) {
      // A notifier that only rings a bell need not read.
    }
  }

  private static RollcallException failed(Notifier notifier, String how) {
    return ErrorCode.NOTIFY_FAILED.because("The notifier, " + notifier + ", " + how + ".");
  }
}
