package dev.rollcall.protocol;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The proxy variables, read as curl reads them, except that upper-case {@code HTTP_PROXY} counts
 * too.
 */
public final class ProxyVariables {
  private ProxyVariables() {}

  /** The proxy for a server, as it was typed. This machine is never reached through one. */
  public static Optional<String> settingFor(RelayUrl server, Map<String, String> environment) {
    if (server.isLoopback()) {
      return Optional.empty();
    }
    String host = server.host().replaceAll("^\\[|]$|\\.$", "");
    for (String exception :
        variable(environment, "no_proxy").orElse("").toLowerCase(Locale.ROOT).split("[,\\s]+")) {
      if (covers(exception.replaceAll("^\\.|\\.$", ""), host)) {
        return Optional.empty();
      }
    }
    return variable(environment, server.tls() ? "https_proxy" : "http_proxy")
        .or(() -> variable(environment, "all_proxy"));
  }

  private static boolean covers(String exception, String host) {
    if (!isAddress(host)) {
      return exception.equals("*") || host.equals(exception) || host.endsWith("." + exception);
    }
    String[] range = exception.split("/", 2);
    if (!isAddress(range[0])) {
      return exception.equals("*");
    }
    try {
      byte[] network = InetAddress.getByName(range[0]).getAddress();
      byte[] address = InetAddress.getByName(host).getAddress();
      int freeBits =
          range.length == 1 ? 0 : 8 * network.length - Integer.parseUnsignedInt(range[1]);
      return network.length == address.length
          && new BigInteger(1, network).xor(new BigInteger(1, address)).bitLength() <= freeBits;
    } catch (UnknownHostException | NumberFormatException malformed) {
      return false;
    }
  }

  private static boolean isAddress(String host) {
    return host.matches("\\d+(\\.\\d+){3}|[0-9a-f]*:[0-9a-f:.]*");
  }

  private static Optional<String> variable(Map<String, String> environment, String name) {
    return Stream.of(name, name.toUpperCase(Locale.ROOT))
        .map(spelling -> environment.getOrDefault(spelling, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }
}
