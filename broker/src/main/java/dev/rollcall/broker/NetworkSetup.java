package dev.rollcall.broker;

import dev.rollcall.broker.internal.trust.AccessFiles;
import dev.rollcall.broker.internal.trust.AccessSettings;
import dev.rollcall.broker.internal.trust.AccessWatch;
import dev.rollcall.broker.internal.trust.MachineNames;
import dev.rollcall.broker.internal.trust.OwnNames;
import dev.rollcall.broker.internal.trust.Tls;
import dev.rollcall.broker.internal.trust.TokenRule;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How a broker faces the network, as its settings imply: address, TLS, names and access token. */
final class NetworkSetup {
  final InetSocketAddress address;
  final @Nullable Tls tls;

  private final Broker.Builder settings;
  private final boolean loopback;
  private final TokenRule tokenRule;
  private final List<String> machineHosts = new ArrayList<>();

  NetworkSetup(Broker.Builder settings) {
    this.settings = settings;
    address = new InetSocketAddress(settings.host, settings.port);
    if (address.isUnresolved()) {
      throw ErrorCode.CANNOT_LISTEN.because(
          "Cannot listen on " + settings.host + ": no address has that name. Check --listen.");
    }
    loopback = address.getAddress().isLoopbackAddress();
    boolean local = loopback && settings.urls.isEmpty();
    tokenRule = settings.open ? TokenRule.NEVER : local ? TokenRule.ONCE_INVITED : TokenRule.ALWAYS;
    if (!loopback) {
      machineHosts.addAll(MachineNames.hosts());
      machineHosts.add(MachineNames.spell(address.getAddress()));
      machineHosts.add(address.getHostString().toLowerCase(Locale.ROOT));
      machineHosts.removeIf(host -> host.contains(":") && !host.startsWith("["));
    }
    tls = chooseTls();
  }

  /** Where the socket is, for a client on this machine. */
  RelayUrl listener(int port) {
    InetAddress bound = address.getAddress();
    String host = bound.isAnyLocalAddress() ? "127.0.0.1" : MachineNames.spell(bound);
    return new RelayUrl(tls != null, host, port, "");
  }

  /** A URL under which a login from this machine counts. */
  RelayUrl url(int port) {
    RelayUrl listener = listener(port);
    boolean direct = settings.urls.isEmpty() || settings.urls.contains(listener);
    return direct || !listener.isLoopback() ? listener : settings.urls.iterator().next();
  }

  /** The likeliest URL for other machines; null if they cannot reach the broker. */
  @Nullable RelayUrl publicUrl(int port) {
    if (!settings.urls.isEmpty()) {
      return settings.urls.iterator().next();
    } else if (address.getAddress().isAnyLocalAddress()) {
      return machineUrls(port).get(0);
    }
    return loopback ? null : listener(port);
  }

  OwnNames names(int port) {
    return new OwnNames(Set.copyOf(settings.urls), Set.copyOf(machineUrls(port)));
  }

  /** Records this start in the secrets' folder, and follows what others change there. */
  Supplier<AccessSettings> publish(int port, Storage storage, String operatorSecret) {
    if (settings.secrets == null && tokenRule != TokenRule.ALWAYS) {
      return () -> AccessSettings.LOCAL;
    }
    AccessFiles files = secrets().access;
    recordStart(port, tls);
    secrets().recordOperator(operatorSecret);
    storage.shareAccess(files, tokenRule, settings.onAccessChange);
    return new AccessWatch(() -> files.settings(tokenRule));
  }

  /** The broker's own home pins whichever certificate is served, so it must hear of a new one. */
  void publishRenewal(int port, Tls renewed) {
    if (settings.secrets != null) {
      recordStart(port, renewed);
      settings.onAccessChange.run();
    }
  }

  private void recordStart(int port, @Nullable Tls served) {
    String fingerprint = served == null ? null : served.fingerprint();
    boolean selfSigned = served != null && served.isSelfSigned();
    List<RelayUrl> ways = new ArrayList<>(List.of(url(port), listener(port)));
    ways.addAll(settings.urls);
    ways.addAll(machineUrls(port));
    secrets()
        .record(
            new BrokerSecrets.LastStart(
                ways,
                port,
                tokenRule,
                fingerprint,
                selfSigned,
                settings.urls.isEmpty() ? null : publicUrl(port),
                publicUrl(port)));
  }

  private List<RelayUrl> machineUrls(int port) {
    return machineHosts.stream().map(host -> new RelayUrl(tls != null, host, port, "")).toList();
  }

  private @Nullable Tls chooseTls() {
    if (settings.certificate != null && settings.key != null) {
      return Tls.read(settings.certificate, settings.key);
    } else if (loopback || settings.plain) {
      return null;
    }
    Set<String> hosts = new LinkedHashSet<>(List.of("localhost", "127.0.0.1", "[::1]"));
    hosts.addAll(machineHosts);
    settings.urls.forEach(url -> hosts.add(url.host()));
    return secrets().certificate(List.copyOf(hosts), settings.clock.instant());
  }

  private BrokerSecrets secrets() {
    if (settings.secrets == null) {
      throw new IllegalStateException(
          "A broker that other machines can reach needs secrets(...) for its token and certificate");
    }
    return settings.secrets;
  }
}
