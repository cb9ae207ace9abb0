package dev.rollcall.tools.hosts;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.UsageException;
import java.nio.file.Files;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Every host that Rollcall knows. */
public final class Hosts {
  public static final List<Host> ALL =
      List.of(
          new ClaudeCode(),
          new Codex(),
          PluginHost.OPENCODE,
          PluginHost.PI,
          new Copilot(),
          new QwenCode(),
          PluginHost.KILO,
          PluginHost.CLINE,
          new Gemini());

  private Hosts() {}

  /** A loop, since every hook comes this way and a lambda is slow to start. */
  public static @Nullable Host named(String name) {
    for (Host host : ALL) {
      if (host.name().equalsIgnoreCase(name)) {
        return host;
      }
    }
    return null;
  }

  /** The host that a person has named. */
  static Host require(String name) {
    Host host = named(name);
    if (host == null) {
      throw new UsageException("There is no host '" + name + "'. Name one of " + new Names() + ".");
    }
    return host;
  }

  /** Variables may be inherited from an outer host, so only the handshake is believed. */
  public static @Nullable Host ofClient(String clientName) {
    return ALL.stream().filter(host -> clientName.equals(host.clientName())).findAny().orElse(null);
  }

  /** Those whose program is on the PATH, or whose settings are in the home. */
  static List<Host> found(Context context) {
    return ALL.stream()
        .filter(
            host ->
                Files.isDirectory(host.folder(context))
                    || HostProgram.onPath(context, host.name()).isPresent())
        .toList();
  }

  /** The names, for help and completion. */
  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return ALL.stream().map(Host::name).iterator();
    }

    @Override
    public String toString() {
      return String.join(", ", this);
    }
  }
}
