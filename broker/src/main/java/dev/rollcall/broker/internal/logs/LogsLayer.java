package dev.rollcall.broker.internal.logs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.InviteProof;
import dev.rollcall.protocol.identity.Profile;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The routes of logs and profiles. Identities' logs are kept here, and projects' by their layer.
 */
public final class LogsLayer {
  /** Hears that an identity's log has grown, in the transaction that stores it. */
  @FunctionalInterface
  public interface Listener {
    void hear(Sql sql, DeviceLog log, DeviceIndex.Changes changes) throws SQLException;
  }

  /** A reply ends with the entry that passes this. */
  private static final long REPLY_BYTES = 1 << 20;

  private static final int SHARE_OF_STORAGE = 8;

  private final Database database;
  private final InstantSource clock;
  private final long capBytes;
  private final DeviceIndex devices;
  private final List<Listener> listeners = new ArrayList<>();
  private @Nullable Function<Append, CompletionStage<?>> projects;

  public LogsLayer(Database database, InstantSource clock, long storageCap) {
    this.database = database;
    this.clock = clock;
    this.capBytes = Math.max(storageCap / SHARE_OF_STORAGE, 8 << 20);
    database.migrate(LogStore.LAYER, LogStore.SCHEMA);
    devices = new DeviceIndex(database);
  }

  public long capBytes() {
    return capBytes;
  }

  public void addTo(Router router) {
    router
        .supports(Feature.LOGS)
        .post("/logs/read", Access.LOGIN, 256 * 1024, this::read)
        .postLarge("/logs/append", Access.LOGIN, this::append)
        .get("/logs/signed", Access.LOGIN, this::signed)
        .get("/profile", Access.LOGIN, this::profile)
        .post("/profile", Access.LOGIN, Profile.MAX_BYTES, this::saveProfile);
  }

  public DeviceIndex devices() {
    return devices;
  }

  public LogStore store(Sql sql) {
    return new LogStore(sql, capBytes);
  }

  /** For a higher layer, while the broker starts. */
  public void onDevicesChanged(Listener listener) {
    listeners.add(listener);
  }

  /** Names who takes the entries of projects' logs, while the broker starts. */
  public void onProjectEntries(Function<Append, CompletionStage<?>> keeper) {
    projects = keeper;
  }

  private CompletionStage<Reply> append(Request request) {
    Pubkey caller = request.caller().requireKey();
    JsonNode json = request.json();
    String account = request.caller().account();
    // A whole log has thousands of signatures, which would stall an event loop.
    return CompletableFuture.supplyAsync(() -> Append.verify(json, caller, account, clock.millis()))
        .thenCompose(
            append ->
                (Pubkey.isKey(append.log())
                        ? appendDevices(append)
                        : requireNonNull(projects).apply(append))
                    .thenApply(done -> Reply.noContent()));
  }

  private CompletionStage<?> appendDevices(Append append) {
    return database
        .transact(
            sql -> {
              Pubkey identity = DeviceIndex.actsFor(sql, append.caller());
              LogStore store = store(sql);
              DeviceLog log = store.load(new DeviceLog(Pubkey.parse(append.log())));
              List<Entry> fresh = store.newIn(append, log);
              Set<Pubkey> holders = log.holders().keySet();
              fresh.forEach(log::apply);
              store.save(append, log, fresh, holders, identity);
              if (!fresh.isEmpty()) {
                DeviceIndex.Changes changes = DeviceIndex.save(sql, log);
                for (Listener listener : listeners) {
                  listener.hear(sql, log, changes);
                }
              }
              return log;
            })
        .thenAccept(devices::note);
  }

  private CompletionStage<Reply> read(Request request) {
    Pubkey caller = request.caller().requireKey();
    JsonNode json = request.json();
    JsonNode after = json.path("after");
    if (!after.isObject() || after.size() > Limits.LOGS_PER_READ) {
      throw ErrorCode.BAD_REQUEST.because(
          "\"after\" must map up to " + Limits.LOGS_PER_READ + " logs to a seq.");
    }
    InviteProof invite = json.has("invite") ? InviteProof.verify(json.get("invite")) : null;
    if (invite != null) {
      request.caller().requireHolderOf(invite.reader());
    }
    return database.read(sql -> Reply.json(read(sql, caller, after, invite)));
  }

  private ObjectNode read(Sql sql, Pubkey caller, JsonNode after, @Nullable InviteProof invite)
      throws SQLException {
    LogStore store = store(sql);
    Pubkey identity = DeviceIndex.actsFor(sql, caller);
    ObjectNode reply = Json.object();
    ObjectNode logs = reply.putObject("logs");
    long room = REPLY_BYTES;
    for (String log : (Iterable<String>) after::fieldNames) {
      if (room <= 0) {
        break;
      }
      boolean ofDevices = Pubkey.isKey(Entry.requireLogName(log));
      Pubkey holder = ofDevices ? caller : identity;
      // An invite's own key can log in too, and must get no further than its proof would.
      boolean belongs =
          store.holdsUntil(log, holder).filter(until -> until >= clock.millis()).isPresent();
      boolean invited = !belongs && invite != null && invite.log().equals(log);
      if (invite != null && invited) {
        holder = invite.invite();
        requireOpen(store.holdsUntil(log, holder).orElse(null));
      }
      Head head = store.head(log).orElse(null);
      if (head != null && (ofDevices || belongs || invited)) {
        ObjectNode page = logs.putObject(log).set("head", head.toJson());
        room = store.addEntries(log, Json.integer(after, log), page.putArray("entries"), room);
        if (belongs || invited) {
          page.putArray("wraps").addAll(store.wrapsOf(log, holder));
        }
        if (belongs) {
          ArrayNode lacking = page.putArray("lacking");
          store.lacking(log).forEach(lacking::add);
        }
      }
    }
    return reply.put("more", room <= 0);
  }

  private void requireOpen(@Nullable Long inviteExpires) {
    if (inviteExpires == null || inviteExpires == LogStore.WITHDRAWN) {
      throw LogStore.inviteIsGone();
    }
    if (clock.millis() > inviteExpires) {
      throw ErrorCode.INVITE_EXPIRED.because("This invite has expired. Ask for a new one.");
    }
  }

  private CompletionStage<Reply> signed(Request request) {
    Pubkey caller = request.caller().requireKey();
    String logs = "SELECT log FROM log_entry WHERE signer = ? AND log != signer";
    return database.read(
        sql -> Reply.json(store(sql).heads(logs, DeviceIndex.actsFor(sql, caller))));
  }

  private CompletionStage<Reply> profile(Request request) {
    Pubkey caller = request.caller().requireKey();
    return database.read(
        sql ->
            Reply.of(
                200,
                Reply.JSON,
                sql.first(
                        "SELECT body FROM profile WHERE identity = ?",
                        row -> row.getString("body"),
                        DeviceIndex.actsFor(sql, caller))
                    .orElse("{}")
                    .getBytes(StandardCharsets.UTF_8)));
  }

  private CompletionStage<Reply> saveProfile(Request request) {
    JsonNode json = request.json();
    Profile profile = Profile.verify(json);
    request.caller().requireHolderOf(profile.by());
    String body = Json.string(json);
    return database.transact(
        sql -> {
          Pubkey identity = DeviceIndex.actsFor(sql, profile.by());
          String current = "SELECT count(*) FROM log WHERE name = ? AND current_key = ?";
          String where = " FROM profile WHERE identity = ?";
          if (!identity.equals(profile.identity())) {
            throw ErrorCode.WRONG_KEY.because("A device keeps its own identity's profile only.");
          }
          if (sql.number(current, identity, profile.key()) == 0
              || profile.version() != sql.number("SELECT version" + where, identity) + 1) {
            throw ErrorCode.LOG_MOVED.because(
                "There is a newer profile or key. Read them, and try again.");
          }
          long growth = body.length() - sql.number("SELECT length(body)" + where, identity);
          store(sql).charge(identity.toString(), growth, false);
          sql.update(
              """
              INSERT INTO profile (identity, version, body) VALUES (?, ?, ?)
              ON CONFLICT (identity) DO UPDATE SET version = excluded.version, body = excluded.body""",
              identity,
              profile.version(),
              body);
          return Reply.noContent();
        });
  }
}
