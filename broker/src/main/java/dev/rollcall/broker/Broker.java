package dev.rollcall.broker;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.access.TokenRoutes;
import dev.rollcall.broker.internal.access.TokenSecrets;
import dev.rollcall.broker.internal.access.TokenStore;
import dev.rollcall.broker.internal.access.Tokens;
import dev.rollcall.broker.internal.access.UsageRoutes;
import dev.rollcall.broker.internal.attachments.AttachmentRoutes;
import dev.rollcall.broker.internal.attachments.AttachmentStore;
import dev.rollcall.broker.internal.http.HttpLimits;
import dev.rollcall.broker.internal.http.HttpServer;
import dev.rollcall.broker.internal.http.PeriodicTasks;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.LogStore;
import dev.rollcall.broker.internal.logs.LogsLayer;
import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.LongPolls;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailRoutes;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.metrics.Health;
import dev.rollcall.broker.internal.metrics.Metrics;
import dev.rollcall.broker.internal.openapi.OpenApi;
import dev.rollcall.broker.internal.projects.ProjectsLayer;
import dev.rollcall.broker.internal.projects.access.CodeHost;
import dev.rollcall.broker.internal.projects.access.CodeHosts;
import dev.rollcall.broker.internal.projects.access.TokenVault;
import dev.rollcall.broker.internal.projects.ledger.EventLog;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Tables;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.roster.RosterRoutes;
import dev.rollcall.broker.internal.roster.RosterWriter;
import dev.rollcall.broker.internal.storage.CommitTimes;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.DatabaseId;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.broker.internal.swarm.SwarmLayer;
import dev.rollcall.broker.internal.trust.CertificateWatch;
import dev.rollcall.broker.internal.trust.LoginTokens;
import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.broker.internal.trust.Trust;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.RelayUrl;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A running broker.
 *
 * <pre>{@code
 * try (Broker broker = Broker.builder().port(0).database(Path.of("relay.db")).start()) {
 *   System.out.println("Serving at " + broker.url());
 * }
 * }</pre>
 *
 * <p>Thread-safe. Its threads keep the JVM alive until it is closed.
 */
public final class Broker implements AutoCloseable {
  private static final int SESSIONS_PER_KEY = 2048;
  private static final int POLLS_PER_KEY = 4096;
  private static final long SWEEP_MS = 10_000;

  /** The tables that are the same in every database, by layer. Backups copy these and the mail. */
  static final List<Map.Entry<String, List<String>>> PORTABLE_SCHEMAS =
      List.of(
          Map.entry(DatabaseId.LAYER, DatabaseId.SCHEMA),
          Map.entry(Evictions.LAYER, Evictions.SCHEMA),
          Map.entry(LoginTokens.LAYER, LoginTokens.SCHEMA),
          Map.entry(LogStore.LAYER, LogStore.SCHEMA),
          Map.entry(TokenStore.LAYER, TokenStore.SCHEMA),
          Map.entry(AttachmentStore.LAYER, AttachmentStore.SCHEMA),
          Map.entry(Tables.LAYER, Tables.VERSIONS),
          Map.entry(SwarmLayer.LAYER, SwarmLayer.SCHEMA));

  /** Tells the layers of a copy that the original may go on without it. */
  static final Database.Work<Integer> MARK_AS_BACKUP = EventLog::markAsCopies;

  private final NetworkSetup network;
  private final HttpServer server;
  private final PeriodicTasks periodic;
  private final Router router = new Router();
  private final Deque<Runnable> catchUps = new ArrayDeque<>();
  private boolean madeDatabase;
  private long mostStoredBytes;

  /** What to close, the last opened first. */
  private final Deque<Runnable> closers = new ArrayDeque<>();

  private Broker(Builder settings) {
    network = new NetworkSetup(settings);
    Tls tls = network.tls;
    server = new HttpServer(network.address, tls == null ? null : tls.serverContext());
    closers.push(server::close);
    periodic = new PeriodicTasks(server.timers());
    try {
      assemble(settings);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Where clients on this machine reach it. */
  public RelayUrl url() {
    return network.url(port());
  }

  /** The socket itself, which {@link #url} differs from when there is a proxy in front. */
  public RelayUrl listener() {
    return network.listener(port());
  }

  /** The likeliest URL for other machines, unless it serves this machine alone. */
  public Optional<RelayUrl> publicUrl() {
    return Optional.ofNullable(network.publicUrl(port()));
  }

  public int port() {
    return server.port();
  }

  /** How many are open now. */
  public int connections() {
    return server.connections();
  }

  /** How many were opened since it started. */
  public long connectionsAccepted() {
    return server.connectionsAccepted();
  }

  /** Whether no broker had used its database before. After a first start, that is a wrong path. */
  public boolean madeDatabase() {
    return madeDatabase;
  }

  /** What it holds when full: mail, files and projects may each reach the cap, beside the logs. */
  public long mostStoredBytes() {
    return mostStoredBytes;
  }

  /**
   * Answers the requests under way, ends the waiting polls, saves everything and frees the port.
   */
  @Override
  public synchronized void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }

  List<Route> routes() {
    return router.routes();
  }

  /** Returns once all that is due by the clock has been done, for tests that have moved it. */
  void catchUp() {
    catchUps.forEach(Runnable::run);
  }

  /** The one place that knows every layer. Each adds its own tables and routes. */
  private void assemble(Builder settings) {
    InstantSource clock = settings.clock;
    Storage storage = settings.database.open();
    closers.push(storage::close);
    Database database = storage.database();
    if (database instanceof SqliteDatabase oneThread) {
      oneThread.wakeThrough(server::afterReading);
    }
    // Every release has had this layer, so only a new database lacks it.
    madeDatabase = database.migrate(LoginTokens.LAYER, LoginTokens.SCHEMA) == 0;
    LoginTokens logins = LoginTokens.storedIn(database);
    boolean durable = !settings.database.equals(DatabaseLocation.MEMORY);
    CopyCheck copies = new CopyCheck(database, settings.database);
    if (durable) {
      router.supports(Feature.DURABLE);
      copies.treatCopyAsRestored();
    }
    String databaseId = DatabaseId.of(database);
    router.addToEveryReply("Rollcall-Database", databaseId);

    Path home = settings.secrets == null ? null : settings.secrets.folder;
    Tokens tokens =
        new Tokens(database, durable, home, new TokenSecrets(logins::mac), server, clock);
    LogsLayer logs = new LogsLayer(database, clock, settings.storageCap());
    logs.addTo(router);
    mostStoredBytes = 3 * Math.min(settings.storageCap(), Long.MAX_VALUE / 4) + logs.capBytes();
    Roster roster = addRelay(storage, tokens, logs, settings);
    SwarmLayer.addTo(
        router, database, addProjects(database, logs, tokens, roster, settings), clock);

    Trust trust =
        new Trust(
            network.names(port()),
            network.publish(port(), storage, logins.operatorSecret()),
            logins,
            tokens,
            logs.devices(),
            settings.open,
            clock);
    // So that a rotation ends polls and streams although no request comes.
    server.timers().scheduleWithFixedDelay(trust::settings, 1, 1, SECONDS);
    trust.addTo(router, databaseId);
    followRenewals(settings);
    OpenApi.addTo(router);
    if (durable) {
      copies.renewMark();
      closers.push(copies::close);
    }
    closers.push(server::drain);
    server.serve(router, trust::newGate, HttpLimits.forHeap(network.tls != null), clock);
  }

  // On an open broker anyone can name any key, so limits per key would protect nothing.
  private Roster addRelay(Storage storage, Tokens tokens, LogsLayer logs, Builder settings) {
    int sessionsPerKey = Math.max(SESSIONS_PER_KEY, settings.rosterCap / 2);
    Roster roster =
        new Roster(settings.rosterCap, settings.open ? Integer.MAX_VALUE : sessionsPerKey);
    RosterWriter rosterWriter =
        storage.rosterWriter(roster, settings.rosterCap, settings.clock, server.timers());
    new RosterRoutes(roster, rosterWriter, logs.devices(), settings.clock).addTo(router);

    long bytes = settings.storageCap();
    MailLimits limits = new MailLimits(settings.queueCap, bytes, settings.open ? bytes : bytes / 2);
    MailStore mail = storage.mail(limits, settings.clock, server.timers());
    closers.push(mail::close);
    periodic.repeat("sweep its mail", SWEEP_MS, mail::sweep);
    AttachmentRoutes attachments =
        new AttachmentRoutes(storage.database(), mail, limits, settings.clock);
    attachments.addTo(router);
    periodic.repeat("sweep its attachments", SWEEP_MS, attachments::sweep);
    catchUps.add(() -> attachments.sweep().join());
    LongPolls polls = new LongPolls(mail, settings.open ? Integer.MAX_VALUE : POLLS_PER_KEY);
    new MailRoutes(mail, polls, logs.devices()).addTo(router);
    new TokenRoutes(storage.database(), tokens, roster, rosterWriter, settings.clock).addTo(router);
    new UsageRoutes(storage.database(), tokens, logs, mail, roster, rosterWriter, settings.clock)
        .addTo(router);

    CommitTimes commits = storage.database().commitTimes();
    Health health = new Health(mail);
    health.addTo(router);
    new Metrics(roster, settings.rosterCap, health, limits, polls, server, commits, settings.clock)
        .addTo(router);
    return roster;
  }

  private Ledger addProjects(
      Database database, LogsLayer logs, Tokens tokens, Roster roster, Builder settings) {
    BrokerSecrets secrets = settings.secrets;
    TokenVault vault = secrets == null ? TokenVault.temporary() : new TokenVault(secrets::tokenKey);
    CodeHosts hosts = new CodeHosts(settings.codeHosts);
    ProjectsLayer projects =
        new ProjectsLayer(
            database,
            settings.clock,
            periodic,
            hosts,
            vault,
            settings.storageCap(),
            logs,
            tokens,
            roster);
    closers.push(projects.ledger()::close);
    catchUps.push(projects::catchUp);
    projects.addTo(router);
    return projects.ledger();
  }

  private void followRenewals(Builder settings) {
    if (settings.certificate != null && settings.key != null && network.tls != null) {
      Consumer<Tls> serve =
          renewed -> {
            server.replaceCertificate(renewed.serverContext());
            network.publishRenewal(port(), renewed);
          };
      closers.push(
          new CertificateWatch(settings.certificate, settings.key, network.tls, serve)::close);
    }
  }

  /** A broker's settings. Unchanged, they give one on 127.0.0.1:7655 that keeps mail in memory. */
  public static final class Builder {
    String host = "127.0.0.1";
    int port = RelayUrl.DEFAULT_PORT;
    final Set<RelayUrl> urls = new LinkedHashSet<>();
    boolean open;
    boolean plain;
    @Nullable Path certificate;
    @Nullable Path key;
    @Nullable BrokerSecrets secrets;
    InstantSource clock = InstantSource.system();
    Runnable onAccessChange = () -> {};
    private DatabaseLocation database = DatabaseLocation.MEMORY;
    private final List<CodeHost> codeHosts = new ArrayList<>();
    private int rosterCap = 4096;
    private int queueCap = 1024;
    private long storageCap;

    private Builder() {}

    /**
     * An address that is not loopback brings TLS and an access token, and needs {@link #secrets}.
     */
    public Builder listen(String host, int port) {
      this.host = host;
      return port(port);
    }

    /** 0 lets the system choose. */
    public Builder port(int port) {
      this.port = port;
      return this;
    }

    /** Keeps everything but the roster in this SQLite file, and syncs before each acceptance. */
    public Builder database(Path file) {
      return database(DatabaseLocation.file(file));
    }

    /** A SQLite file, or a PostgreSQL database that any number of brokers may share. */
    public Builder database(DatabaseLocation database) {
      this.database = database;
      return this;
    }

    /**
     * Runs after the secrets took over a renewed certificate, or a token or a URL from another
     * broker on the database.
     */
    public Builder onAccessChange(Runnable listener) {
      onAccessChange = listener;
      return this;
    }

    /** Adds a name under which clients reach it. This brings an access token. */
    public Builder url(RelayUrl url) {
      urls.add(url);
      return this;
    }

    /** Drops logins and the access token, so that anyone may do anything. */
    public Builder open(boolean open) {
      this.open = open;
      return this;
    }

    /** Serves TLS with these PEM files instead of a generated certificate, and follows renewals. */
    public Builder tls(Path certificate, Path key) {
      this.certificate = certificate;
      this.key = key;
      return this;
    }

    /** Generates no certificate, for use behind a proxy or on a network that encrypts. */
    public Builder noTls(boolean plain) {
      this.plain = plain;
      return this;
    }

    public Builder secrets(BrokerSecrets secrets) {
      this.secrets = secrets;
      return this;
    }

    /**
     * Asks this API who has access to a project's repository, in place of the public site. Members'
     * tokens outlive a restart only with {@link #secrets}.
     *
     * @param kind {@code github} or {@code gitlab}
     */
    public Builder codeHost(String kind, String url) {
      codeHosts.add(CodeHost.of(kind, url));
      return this;
    }

    /** How many sessions may be listed; 4096 unless set. */
    public Builder rosterCap(int sessions) {
      rosterCap = (int) requirePositive(sessions, "The roster cap");
      return this;
    }

    /** How many messages a mailbox holds before it evicts the oldest; 1024 unless set. */
    public Builder queueCap(int messages) {
      queueCap = (int) requirePositive(messages, "The queue cap");
      return this;
    }

    /** How many bytes of mail are stored; unless set, 8 GiB with a database and 1 GiB without. */
    public Builder storageCap(long bytes) {
      storageCap = requirePositive(bytes, "The storage cap");
      return this;
    }

    /** The source of every age and expiry. Network timeouts use real time regardless. */
    public Builder clock(InstantSource clock) {
      this.clock = clock;
      return this;
    }

    /**
     * Returns once the broker serves.
     *
     * @throws RollcallException if the port, the database or a file cannot be used
     */
    public Broker start() {
      return new Broker(this);
    }

    private long storageCap() {
      return storageCap > 0
          ? storageCap
          : database.equals(DatabaseLocation.MEMORY) ? 1L << 30 : 8L << 30;
    }

    private static long requirePositive(long value, String name) {
      if (value <= 0) {
        throw new IllegalArgumentException(name + " must be at least 1");
      }
      return value;
    }
  }
}
