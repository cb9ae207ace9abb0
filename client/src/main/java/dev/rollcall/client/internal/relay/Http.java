package dev.rollcall.client.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import okhttp3.Call;
import okhttp3.ConnectionPool;
import okhttp3.ConnectionSpec;
import okhttp3.Headers;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSource;
import okio.ByteString;
import org.jspecify.annotations.Nullable;

/** HTTP to one relay: time limits, reply sizes, and failures in words that name their cause. */
final class Http {
  private static final Duration CONNECT = Duration.ofSeconds(5);
  private static final Duration SILENCE = Duration.ofSeconds(8);

  // A poll's wait and some slack: a silent connection is noticed within 45 seconds.
  private static final Duration POLL_SILENCE = Duration.ofMillis(Limits.DEFAULT_WAIT_MS + 10_000);

  // Ends a reply that trickles in for ever, and leaves room for 4 MiB on a poor line.
  private static final Duration WHOLE_CALL = Duration.ofMinutes(5);
  private static final MediaType JSON = MediaType.get("application/json");
  private static final MediaType BYTES = MediaType.get("application/octet-stream");

  /**
   * A request.
   *
   * @param poll names it if the relay may hold it, so that it can be interrupted
   * @param lines takes a successful reply line by line, as it comes
   */
  record Request(
      String method,
      String path,
      @Nullable RequestBody body,
      int maxReplyBytes,
      @Nullable String poll,
      @Nullable Consumer<String> lines) {
    Request(
        String method,
        String path,
        @Nullable String json,
        int maxReplyBytes,
        @Nullable String poll) {
      this(
          method,
          path,
          json == null ? null : RequestBody.create(json.getBytes(UTF_8), JSON),
          maxReplyBytes,
          poll,
          null);
    }

    static Request post(String path, byte[] bytes) {
      return new Request(
          "POST", path, RequestBody.create(bytes, BYTES), Limits.BODY_BYTES, null, null);
    }

    Request readBy(@Nullable Consumer<String> reader) {
      return new Request(method, path, body, maxReplyBytes, poll, reader);
    }

    static Request post(String path, String body) {
      return new Request("POST", path, body, Limits.BODY_BYTES, null);
    }
  }

  record Reply(RelayUrl from, int status, Headers headers, ByteString bytes) {
    String body() {
      return bytes.utf8();
    }

    Reply requireSuccess() {
      if (status / 100 == 2) {
        return this;
      }
      if (String.valueOf(headers.get("Content-Type")).contains("json")
          && body().contains("\"code\"")) {
        RollcallException problem = read(json -> RollcallException.fromProblem(Json.parse(json)));
        throw problem.code() == ErrorCode.BAD_ACCESS_TOKEN
                && !problem.extras().containsKey(Invite.OWN_TOKEN)
            ? problem
                .code()
                .because(
                    from
                        + " needs its current access token. Get an invite with `rollcall invite` on its machine, and give it to `rollcall init`.")
            : problem;
      }
      if (status == 413) {
        throw ErrorCode.TOO_LARGE.because(
            "A proxy before " + from + " refuses requests this large. Let it pass 4 MiB.");
      }
      if (status >= 500 || status == 407 || status == 408 || status == 429) {
        throw ErrorCode.RELAY_UNREACHABLE.because(
            "Cannot reach " + from + ": a proxy answered HTTP " + status + ".");
      }
      throw notARelay("HTTP " + status);
    }

    <T> T read(Function<String, T> parser) {
      try {
        return parser.apply(body());
      } catch (RollcallException | NumberFormatException e) {
        throw notARelay("something else than a relay would");
      }
    }

    private RollcallException notARelay(String answer) {
      return ErrorCode.NOT_A_RELAY.because(
          from
              + " is not a Rollcall relay: it answered "
              + answer
              + ". Check the URL, its port and path, and http or https.");
    }
  }

  private final RelayUrl url;
  private final OkHttpClient prompt;
  private final OkHttpClient patient;
  private final Map<Call, String> underWay = new ConcurrentHashMap<>();
  private volatile boolean closed;
  private volatile @Nullable String database;

  Http(
      Invite access,
      Supplier<@Nullable String> currentFingerprint,
      Map<String, String> environment) {
    url = access.url();
    OkHttpClient.Builder builder =
        new OkHttpClient.Builder()
            // Naming the one scheme spares a plain relay's commands the start of TLS.
            .connectionSpecs(
                List.of(url.tls() ? ConnectionSpec.MODERN_TLS : ConnectionSpec.CLEARTEXT))
            .protocols(List.of(Protocol.HTTP_1_1))
            .connectionPool(new ConnectionPool(8, 40, TimeUnit.SECONDS))
            .socketFactory(new PromptSockets())
            .followRedirects(false)
            .connectTimeout(CONNECT)
            .readTimeout(SILENCE)
            .writeTimeout(SILENCE)
            .callTimeout(WHOLE_CALL);
    Proxies.configure(builder, url, environment);
    if (access.fingerprint() != null) {
      PinnedCertificate.configure(builder, currentFingerprint);
    }
    prompt = builder.build();
    // A poll is not retried silently: its failure is how we learn that the relay may have
    // restarted.
    patient = prompt.newBuilder().readTimeout(POLL_SILENCE).retryOnConnectionFailure(false).build();
  }

  Reply call(Request request, @Nullable String bearer) {
    return attempt(request, bearer).requireSuccess();
  }

  Reply attempt(Request request, @Nullable String bearer) {
    Call call = (request.poll() == null ? prompt : patient).newCall(build(request, bearer));
    underWay.put(call, Objects.requireNonNullElse(request.poll(), ""));
    if (closed) {
      call.cancel();
    }
    try (Response response = call.execute()) {
      database = response.header("Rollcall-Database", database);
      BufferedSource body = response.body().source();
      if (request.lines() != null && response.isSuccessful()) {
        follow(body, request.lines());
        return new Reply(url, response.code(), response.headers(), ByteString.EMPTY);
      }
      if (body.request(request.maxReplyBytes() + 1L)) {
        throw ErrorCode.NOT_A_RELAY.because(
            url + " answered with more than " + request.maxReplyBytes() + " bytes.");
      }
      return new Reply(url, response.code(), response.headers(), body.readByteString());
    } catch (IOException e) {
      throw explain(e);
    } finally {
      underWay.remove(call);
    }
  }

  Optional<String> database() {
    return Optional.ofNullable(database);
  }

  void interrupt(String poll) {
    underWay.forEach(
        (call, name) -> {
          if (name.equals(poll)) {
            call.cancel();
          }
        });
  }

  void dropIdle() {
    prompt.connectionPool().evictAll();
  }

  void close() {
    closed = true;
    underWay.keySet().forEach(Call::cancel);
    dropIdle();
  }

  private static void follow(BufferedSource stream, Consumer<String> lines) {
    try {
      while (true) {
        lines.accept(stream.readUtf8LineStrict(Limits.BODY_BYTES));
      }
    } catch (IOException ended) {
      // However a stream ends, its reader resumes it, and learns then if the relay is gone.
    }
  }

  private okhttp3.Request build(Request request, @Nullable String bearer) {
    try {
      okhttp3.Request.Builder built =
          new okhttp3.Request.Builder()
              .url(url + request.path())
              .header("User-Agent", "rollcall")
              .method(request.method(), request.body());
      return (bearer == null ? built : built.header("Authorization", "Bearer " + bearer)).build();
    } catch (IllegalArgumentException e) {
      throw ErrorCode.BAD_URL.because(
          "No request can be made to " + url + ": " + e.getMessage() + ". Check the URL.", e);
    }
  }

  private RollcallException explain(IOException failure) {
    if (failure.getCause() instanceof CertificateException
        || failure instanceof SSLPeerUnverifiedException) {
      String advice =
          failure.getCause() instanceof PinnedCertificate.Changed
              ? " is not the one in its invite. If its operator replaced it, get a new invite; if not, someone is in between."
              : " is not signed for that name by an authority that Java trusts. If the broker made it, run `rollcall init` with its invite. For a private authority, set ROLLCALL_JAVA_OPTS='-Djavax.net.ssl.trustStore=FILE -Djavax.net.ssl.trustStorePassword=PASSWORD'.";
      return ErrorCode.BAD_CERTIFICATE.because("The certificate of " + url + advice, failure);
    }
    String reason;
    if (failure instanceof SocketTimeoutException) {
      // Whatever silenced this connection has silenced the idle ones too.
      dropIdle();
      reason = "it does not answer";
    } else if (failure instanceof UnknownHostException) {
      reason = "the name does not resolve";
    } else if (failure instanceof NoRouteToHostException) {
      reason =
          "there is no route to it"
              + (System.getProperty("os.name").startsWith("Mac")
                  ? ". If it is on your local network, allow the program that runs Rollcall, such as your terminal, under System Settings > Privacy & Security > Local Network"
                  : "");
    } else if (failure instanceof ConnectException) {
      reason =
          url.isLoopback()
              ? "nothing listens there. Start one with `rollcall broker --db relay.db`"
              : "no connection could be made";
    } else {
      String hint =
          failure instanceof SSLException
              ? "Does it speak https"
              : "Is it restarting, or does it speak https";
      return ErrorCode.RELAY_UNREACHABLE.because(
          "The relay " + url + " is unreachable: " + failure.getMessage() + ". " + hint + "?",
          failure);
    }
    return ErrorCode.RELAY_UNREACHABLE.because(
        "The relay " + url + " is unreachable: " + reason + ".", failure);
  }
}
