package dev.rollcall.broker.internal.trust;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives all the brokers on one database the same access token and invited URLs, so that an invite
 * made in any of their homes holds on each. Brokers go on reading both from their own folders; this
 * carries changes between a folder and the database, on a thread of its own.
 */
public final class SharedAccess implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SharedAccess.class);

  private static final List<String> SCHEMA =
      List.of(
          """
          CREATE TABLE access_token (lineage TEXT NOT NULL, generation BIGINT NOT NULL, token TEXT NOT NULL);
          CREATE TABLE invited_url (url TEXT PRIMARY KEY);
          """);
  private static final String TOPIC = "admission";
  private static final long LOOK_MS = 200;

  /**
   * The brokers' token.
   *
   * @param lineage tells this database's tokens from those that a folder had elsewhere
   * @param generation counts rotations, so that a restored database cannot undo one
   */
  record Token(String lineage, long generation, String token) {
    /** Which token holds, given the database's, the one a folder last agreed on, and its own. */
    static Token settle(@Nullable Token stored, @Nullable Token agreed, String own) {
      if (stored == null) {
        return new Token(Hex.random(16), 1, own);
      } else if (agreed == null || !agreed.lineage.equals(stored.lineage)) {
        return stored;
      } else if (!own.equals(agreed.token) && !own.equals(stored.token)) {
        return new Token(stored.lineage, Math.max(stored.generation, agreed.generation) + 1, own);
      }
      return agreed.generation > stored.generation ? agreed : stored;
    }

    @Override
    public String toString() {
      return "token " + generation;
    }
  }

  /** What a folder holds, or the database. A broker that needs no token shares only URLs. */
  record Share(AccessSettings settings, @Nullable Token agreed) {}

  private final Database database;
  private final AccessFiles files;
  private final TokenRule tokenRule;
  private final Runnable onChange;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("rollcall-admission"));

  private volatile boolean stale;
  private AccessSettings settled;

  /** The folder has the brokers' token by the time this returns. */
  public SharedAccess(
      Database database, AccessFiles files, TokenRule tokenRule, Runnable onChange) {
    this.database = database;
    this.files = files;
    this.tokenRule = tokenRule;
    this.onChange = onChange;
    database.migrate("admission", SCHEMA);
    database.listen(TOPIC, detail -> stale = true, () -> stale = true);
    settled = exchange();
    thread.scheduleWithFixedDelay(this::look, LOOK_MS, LOOK_MS, MILLISECONDS);
  }

  @Override
  public void close() {
    thread.shutdown();
    try {
      thread.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void look() {
    try {
      if (stale || !files.settings(tokenRule).equals(settled)) {
        stale = false;
        settled = exchange();
        onChange.run();
      }
    } catch (RollcallException e) {
      // The database and the settings' reader each log their own failures.
      LOG.debug("The access token is not shared yet: {}", e.getMessage());
      stale = true;
    }
  }

  private AccessSettings exchange() {
    Share own = files.share(tokenRule);
    Share all = database.transactNow(sql -> merge(sql, own));
    files.adopt(own, all);
    return all.settings;
  }

  private static Share merge(Sql sql, Share own) throws SQLException {
    int changes = 0;
    for (RelayUrl url : own.settings.invitedUrls()) {
      changes +=
          sql.update(
              "INSERT INTO invited_url (url) VALUES (?) ON CONFLICT DO NOTHING", url.toString());
    }
    Token token = null;
    String ownToken = own.settings.accessToken();
    if (ownToken != null) {
      Token stored =
          sql.first(
                  "SELECT lineage, generation, token FROM access_token",
                  row -> new Token(row.getString(1), row.getLong(2), row.getString(3)))
              .orElse(null);
      token = Token.settle(stored, own.agreed, ownToken);
      if (!token.equals(stored)) {
        sql.update("DELETE FROM access_token");
        changes +=
            sql.update(
                "INSERT INTO access_token (lineage, generation, token) VALUES (?, ?, ?)",
                token.lineage,
                token.generation,
                token.token);
      }
    }
    if (changes > 0) {
      sql.signal(TOPIC, "");
    }
    List<RelayUrl> urls =
        sql.list(
            "SELECT url FROM invited_url ORDER BY url", row -> RelayUrl.parse(row.getString(1)));
    return new Share(
        new AccessSettings(token == null ? null : token.token, new LinkedHashSet<>(urls)), token);
  }
}
