package dev.rollcall.tools.broker;

import dev.rollcall.broker.Broker;
import dev.rollcall.broker.DatabaseLocation;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.SizeConverter;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.localbroker.LocalBroker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a broker until it is told to stop. */
@Command(
    name = "broker",
    header = "Run a relay: the roster and the mailboxes.",
    description =
        "Listening beyond this machine brings TLS and an access token. Both are made on first use and kept in the home; `rollcall invite` hands them out.",
    sortOptions = false,
    footer = {
      "  rollcall broker --db relay.db",
      "  rollcall broker --db relay.db --listen 0.0.0.0:7655",
      "  rollcall broker --db relay.db --url https://relay.example   # behind a proxy",
      "  rollcall broker --db postgresql://db/rollcall --url https://relay.example"
    })
public final class BrokerCommand implements Action {
  @Option(
      names = "--db",
      paramLabel = "FILE|URL",
      description =
          "Keep mail and projects in this SQLite file, or in a PostgreSQL database that several brokers may share. Without it, mail and projects are lost when the broker stops.")
  private @Nullable String database;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Where to listen. Default: ${DEFAULT-VALUE}.")
  private String listen = "127.0.0.1:" + RelayUrl.DEFAULT_PORT;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "A URL under which clients reach it, such as a proxy's. May be repeated.")
  private List<String> urls = new ArrayList<>();

  @Option(
      names = "--open",
      description = "Need no login or token: anyone may do anything. For a trusted network.")
  private boolean open;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Your own PEM certificate chain.")
  private @Nullable Path certificate;

  @Option(names = "--tls-key", paramLabel = "FILE", description = "Its PEM private key.")
  private @Nullable Path key;

  @Option(names = "--no-tls", description = "Speak plain HTTP, behind a proxy or on a tailnet.")
  private boolean noTls;

  @Option(
      names = "--roster-cap",
      paramLabel = "N",
      description = "Sessions that may be listed. Default: 4096.")
  private @Nullable Integer rosterCap;

  @Option(
      names = "--queue-cap",
      paramLabel = "N",
      description = "Messages in a mailbox before the oldest is evicted. Default: 1024.")
  private @Nullable Integer queueCap;

  @Option(
      names = "--storage-cap",
      paramLabel = "SIZE",
      converter = SizeConverter.class,
      description =
          "What mail, files and projects may each take. Default: 8GiB, or 1GiB without --db.")
  private @Nullable Long storageCap;

  @Option(
      names = "--code-host",
      paramLabel = "KIND=URL",
      description =
          "Ask this github or gitlab server about projects' repositories, not the public site. May be repeated.")
  private List<String> codeHosts = new ArrayList<>();

  @Override
  public int run(Context context) {
    BrokerHome home = BrokerHome.of(context);
    Broker.Builder settings =
        settings(context).secrets(home.secrets()).onAccessChange(home::shareAccess);
    CompletableFuture<Void> stop = context.stop().watch();
    try (Broker broker = settings.start()) {
      home.shareAccess();
      report(context, broker);
      stop.join();
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.CANNOT_LISTEN && LocalBroker.isRunning(context)) {
        context.note("This home's local broker runs. `rollcall local-broker stop` frees its port.");
      }
      throw e;
    }
    return Exit.OK;
  }

  private Broker.Builder settings(Context context) {
    ListenAddress address = ListenAddress.parse(listen);
    Broker.Builder settings =
        Broker.builder().listen(address.host(), address.port()).clock(context.clock());
    settings.open(open).noTls(noTls);
    urls.forEach(url -> settings.url(RelayUrl.parse(url)));
    for (String host : codeHosts) {
      String[] kindAndUrl = host.split("=", 2);
      if (kindAndUrl.length != 2) {
        throw new UsageException("--code-host takes github=URL or gitlab=URL.");
      }
      settings.codeHost(kindAndUrl[0], kindAndUrl[1]);
    }
    if (database != null) {
      settings.database(DatabaseLocation.parse(database, context.cwd(), context.env()));
    }
    if (certificate != null && key != null && !noTls) {
      settings.tls(context.cwd().resolve(certificate), context.cwd().resolve(key));
    } else if (certificate != null || key != null) {
      throw new UsageException("--tls-cert and --tls-key go together, and not with --no-tls.");
    }
    try {
      Optional.ofNullable(rosterCap).ifPresent(settings::rosterCap);
      Optional.ofNullable(queueCap).ifPresent(settings::queueCap);
      Optional.ofNullable(storageCap).ifPresent(settings::storageCap);
    } catch (IllegalArgumentException e) {
      throw new UsageException(e.getMessage() + ".");
    }
    return settings;
  }

  private void report(Context context, Broker broker) {
    context.print(Map.of("url", broker.url(), "port", broker.port()), "");
    String storage =
        database == null
            ? "Mail is kept in memory, and so are projects; add --db FILE to keep them across restarts."
            : "Mail is kept in "
                + DatabaseLocation.parse(database, context.cwd(), context.env())
                + ".";
    String scheme = broker.listener().tls() ? "https://" : "http://";
    String socket = scheme + ListenAddress.parse(listen).host() + ":" + broker.port();
    context.note(
        "Listening on "
            + socket
            + ". "
            + storage
            + " When full it holds about "
            + Units.size(broker.mostStoredBytes())
            + ".");
    if (database != null && broker.madeDatabase()) {
      context.note(
          "A new database was made, with no mail and no projects. If you meant one that exists, stop the broker and check --db.");
    }
    if (open) {
      context.note("This broker is open: whoever reaches it can take or remove anyone's mail.");
    }
    broker
        .publicUrl()
        .ifPresent(
            url ->
                context.note(
                    "To let someone in, run this here, and have them give the result to `rollcall init`:\n  rollcall invite --url "
                        + url
                        + " --for NAME"));
  }

  /** The value of {@code --listen}. An IPv6 address keeps its brackets. */
  private record ListenAddress(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(\\[[^\\]]+]|[^:/\\[\\]\\s]+):(\\d{1,5})");

    static ListenAddress parse(String text) {
      Matcher parts = FORM.matcher(text.strip());
      if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xffff) {
        throw new UsageException(
            "--listen takes HOST:PORT, such as 127.0.0.1:7655, [::1]:7655 or, for every address, 0.0.0.0:7655.");
      }
      return new ListenAddress(parts.group(1), Integer.parseInt(parts.group(2)));
    }
  }
}
