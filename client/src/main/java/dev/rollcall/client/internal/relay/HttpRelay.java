package dev.rollcall.client.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Status;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import okhttp3.Call;
import org.jspecify.annotations.Nullable;

/** The relay API over HTTP, logging in when it must. */
public final class HttpRelay implements Relay {
  private static final int ROSTER_BYTES = 128 * 1024 * 1024;

  private final Supplier<Invite> stored;
  private final Http http;
  private final SharedCall<String> login;
  private @Nullable String logStamp;
  private long logChanges;
  private volatile Invite access;
  private volatile @Nullable String token;
  private volatile Set<Feature> features = Set.of();

  public HttpRelay(
      Invite access, SigningKey key, InstantSource clock, Map<String, String> environment) {
    this(() -> access, key, clock, environment);
  }

  /** Follows a stored invite, so that a running session outlives a new token or certificate. */
  public HttpRelay(
      Supplier<Invite> stored,
      SigningKey key,
      InstantSource clock,
      Map<String, String> environment) {
    this.stored = stored;
    this.access = stored.get();
    this.http = new Http(access, () -> stored.get().fingerprint(), environment);
    this.login =
        new SharedCall<>(
            () -> {
              String proof = Json.string(Login.sign(key, access.url().origin(), clock.millis()));
              Http.Reply reply = admitted(Http.Request.post("/login", proof));
              features = reply.read(HttpRelay::featuresIn);
              String granted = reply.read(body -> Json.text(Json.parse(body), "token"));
              token = granted;
              return granted;
            });
  }

  @Override
  public RelayUrl url() {
    return access.url();
  }

  @Override
  public void login() {
    login.call();
  }

  @Override
  public Set<Feature> features() {
    if (token == null) {
      login();
    }
    return features;
  }

  @Override
  public Optional<String> database() {
    return http.database();
  }

  @Override
  public Optional<Instant> time() {
    Http.Request health = new Http.Request("GET", "/healthz", null, Limits.BODY_BYTES, null);
    return Optional.ofNullable(http.call(health, null).headers().getInstant("Date"));
  }

  @Override
  public synchronized long logChanges() {
    return logChanges;
  }

  @Override
  public synchronized Optional<String> onlyLogStamp() {
    return Optional.ofNullable(logChanges == 1 ? logStamp : null);
  }

  @Override
  public void announce(String announcement) {
    loggedIn(Http.Request.post("/announce", announcement));
  }

  @Override
  public void unregister(Address address) {
    loggedIn(Http.Request.post("/unregister", Json.string(Announcement.naming(address))));
  }

  @Override
  public Roster roster(@Nullable Pubkey only) {
    String path = only == null ? "/roster" : "/roster?pubkey=" + only;
    Http.Request request = new Http.Request("GET", path, null, ROSTER_BYTES, null);
    Http.Reply reply = access.hasOwnToken() ? loggedIn(request) : admitted(request);
    noteLogStamp(reply);
    String uptime = reply.headers().get("Rollcall-Uptime-Ms");
    return reply.read(
        body ->
            new Roster(
                RawJson.elements(body),
                uptime == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(uptime)),
                "0".equals(reply.headers().get("Rollcall-Roster-Free"))));
  }

  @Override
  public Accepted send(List<Parcel> parcels) {
    ArrayNode items = Json.object().arrayNode();
    for (Parcel parcel : parcels) {
      items
          .addObject()
          .put("to", parcel.to())
          .put("id", parcel.id())
          .put("expires", parcel.expires())
          .putRawValue("payload", new RawValue(parcel.payload()));
    }
    // A captive portal also answers 200, and that must not pass for acceptance.
    return loggedIn(Http.Request.post("/send", Json.string(items)))
        .read(
            body -> {
              JsonNode reply = Json.parse(body);
              Status.parse(Json.text(reply, "status"));
              // A broker that names no database is too old to say whether it has one.
              return new Accepted(
                  reply.path("evicted").asLong(),
                  database().isPresent() && !features.contains(Feature.DURABLE));
            });
  }

  @Override
  public Batch recv(Address me, @Nullable String ack, long waitMs) {
    ObjectNode query =
        Json.object()
            .put("me", me.toString())
            .put("max", Limits.BATCH_ITEMS)
            .put("wait_ms", waitMs);
    String body = Json.string(Json.putIfPresent(query, "ack", ack));
    Http.Reply reply =
        loggedIn(
            new Http.Request(
                "POST", "/recv", body, Limits.BODY_BYTES, waitMs > 0 ? me.sessionId() : null));
    noteLogStamp(reply);
    return reply.read(RawJson::batch);
  }

  @Override
  public <T> T call(Call call, Class<T> type) {
    Http.Request request = requestFor(call, null);
    try {
      Http.Reply reply =
          call.bearer() == null ? loggedIn(request) : http.call(request, call.bearer());
      return reply.read(body -> Json.parse((body.isEmpty() ? "{}" : body).getBytes(UTF_8), type));
    } catch (RollcallException e) {
      throw e.code() == ErrorCode.NOT_FOUND
          ? Relay.tooOld(url(), "the route " + call.path().split("\\?")[0])
          : e;
    }
  }

  @Override
  public void stream(Call call, Consumer<String> lines) {
    Http.Request request = requestFor(call, lines);
    if (call.bearer() == null) {
      loggedIn(request);
    } else {
      http.call(request, call.bearer());
    }
  }

  @Override
  public void putChunk(String path, byte[] chunk) {
    loggedIn(Http.Request.post(path, chunk));
  }

  @Override
  public byte[] chunk(String path) {
    return loggedIn(new Http.Request("GET", path, null, Limits.BODY_BYTES, null))
        .bytes()
        .toByteArray();
  }

  @Override
  public void interrupt(String poll) {
    http.interrupt(poll);
  }

  @Override
  public Invite access() {
    return stored.get();
  }

  @Override
  public void dropConnections() {
    http.dropIdle();
  }

  @Override
  public void close() {
    http.close();
  }

  /** Counts, since replies can overtake each other and bring an old stamp back. */
  private synchronized void noteLogStamp(Http.Reply reply) {
    String stamp = reply.headers().get("Rollcall-Logs");
    if (stamp == null || !stamp.equals(logStamp)) {
      logStamp = stamp;
      logChanges++;
    }
  }

  private static Set<Feature> featuresIn(String login) {
    Set<Feature> known = new HashSet<>();
    Json.parse(login)
        .path("features")
        .forEach(name -> Feature.named(name.asText()).ifPresent(known::add));
    return Set.copyOf(known);
  }

  private static Http.Request requestFor(Call call, @Nullable Consumer<String> lines) {
    String body = call.body() == null ? null : Json.string(call.body());
    return new Http.Request(
            body == null ? "GET" : "POST", call.path(), body, ROSTER_BYTES, call.poll())
        .readBy(lines);
  }

  private Http.Reply admitted(Http.Request request) {
    Invite tried = access;
    Http.Reply reply = http.attempt(request, tried.token());
    if (reply.status() == 401) {
      access = stored.get();
      if (!access.equals(tried)) {
        return access.hasOwnToken() && !request.path().equals("/login")
            ? loggedIn(request)
            : http.call(request, access.token());
      }
    }
    return reply.requireSuccess();
  }

  private Http.Reply loggedIn(Http.Request request) {
    String known = token;
    if (known != null) {
      Http.Reply reply = http.attempt(request, known);
      if (reply.status() != 401) {
        return reply.requireSuccess();
      }
    }
    return http.call(request, login.call());
  }
}
