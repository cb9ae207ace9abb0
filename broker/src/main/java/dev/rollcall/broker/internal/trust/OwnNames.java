package dev.rollcall.broker.internal.trust;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import io.netty.util.NetUtil;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The names that a broker answers to. Checking them stops a web page from reaching it through DNS
 * rebinding, and another relay from replaying a login to it.
 *
 * @param urls those that the operator gave
 * @param machineUrls its machine's name and addresses, with the port that it listens on
 */
public record OwnNames(Set<RelayUrl> urls, Set<RelayUrl> machineUrls) {
  /** For {@code Host} and {@code Origin}. Any port will do, since proxies and tunnels change it. */
  boolean includesHost(String host, AccessSettings settings) {
    return RelayUrl.isLoopback(host)
        || Stream.of(urls, machineUrls, settings.invitedUrls())
            .flatMap(Set::stream)
            .anyMatch(url -> sameHost(url.host(), host));
  }

  /** For a login. The port counts, since another relay may run on the same machine. */
  void requireDialled(String origin, boolean loopbackConnection, AccessSettings settings) {
    RelayUrl dialled = RelayUrl.parse(origin);
    if (includesOrigin(urls, dialled)) {
      return;
    }
    if (!dialled.isLoopback()) {
      if (!includesOrigin(machineUrls, dialled)
          && !includesOrigin(settings.invitedUrls(), dialled)) {
        throw unknown(dialled.origin());
      }
    } else if (!loopbackConnection || !urls.isEmpty()) {
      throw ErrorCode.UNKNOWN_HOST.because(
          "A login for %s counts only from the broker's own machine, and only if it has no --url. Dial one of its --url names, or add this one."
              .formatted(dialled.origin()));
    }
  }

  static RollcallException unknown(String name) {
    return ErrorCode.UNKNOWN_HOST.because(
        "This broker does not know itself as %s. Start it with that --url, or run `rollcall invite --url` with it."
            .formatted(name));
  }

  private static boolean includesOrigin(Set<RelayUrl> known, RelayUrl dialled) {
    return known.stream()
        .anyMatch(
            url ->
                url.tls() == dialled.tls()
                    && url.port() == dialled.port()
                    && sameHost(url.host(), dialled.host()));
  }

  // An IPv6 address has many spellings.
  private static boolean sameHost(String one, String other) {
    byte[] address = NetUtil.createByteArrayFromIpAddressString(one);
    return address == null
        ? one.equals(other)
        : Arrays.equals(address, NetUtil.createByteArrayFromIpAddressString(other));
  }
}
