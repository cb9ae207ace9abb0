package dev.rollcall.broker.internal.trust;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.InputStream;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What this machine is called. */
public final class MachineNames {
  private static final Logger LOG = LoggerFactory.getLogger(MachineNames.class);

  private MachineNames() {}

  /** Its addresses and names, spelled as in a URL, with the likeliest to be reachable first. */
  public static List<String> hosts() {
    Set<String> hosts = new LinkedHashSet<>();
    try {
      NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
          .sorted(Comparator.comparing(address -> !(address instanceof Inet4Address)))
          .forEach(address -> hosts.add(spell(address)));
    } catch (SocketException e) {
      LOG.warn(
          "Cannot list this machine's addresses, so only --url names will work: {}",
          e.getMessage());
    }
    String name = name().toLowerCase(Locale.ROOT);
    if (name.matches("[a-z0-9.-]+")) {
      String shortName = name.replaceFirst("\\..*", "");
      Collections.addAll(hosts, name, shortName, shortName + ".local");
    }
    return List.copyOf(hosts);
  }

  public static String spell(InetAddress address) {
    String text = NetUtil.toAddressString(address);
    return address instanceof Inet4Address ? text : "[" + text + "]";
  }

  /** Java's only way to the name also resolves it, which waits for a silent DNS server. */
  private static String name() {
    Path linux = Path.of("/proc/sys/kernel/hostname");
    try (InputStream name =
        Files.isReadable(linux)
            ? Files.newInputStream(linux)
            : new ProcessBuilder("hostname").start().getInputStream()) {
      return new String(name.readAllBytes(), US_ASCII).strip();
    } catch (IOException e) {
      LOG.warn("Cannot tell this machine's name, so give it with --url: {}", e.getMessage());
      return "";
    }
  }
}
