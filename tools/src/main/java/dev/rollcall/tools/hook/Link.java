package dev.rollcall.tools.hook;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.HostFolder;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * A well-known name for a server's socket. It is a symlink, because a socket's own path must be
 * shorter than many a home's.
 *
 * <p>A caller sends a verb on a line, then one event as JSON. {@value #REPORT} is answered with the
 * hook's output. {@value #ATTEND} stays open, and is sent a line for each wake.
 */
record Link(Path file) {
  static final String REPORT = "report";
  static final String ATTEND = "attend";

  static Path folder(Context context) {
    return HostFolder.home(context).resolve(HookCommand.LINKS);
  }

  static Link named(Context context, String name) {
    return new Link(folder(context).resolve(name));
  }

  /** True from a server's start until it has left the roster. */
  boolean exists() {
    return Files.isSymbolicLink(file);
  }

  boolean leadsTo(Path socket) throws IOException {
    return exists() && Files.readSymbolicLink(file).equals(socket);
  }

  SocketChannel connect() throws IOException {
    Path socket = Files.readSymbolicLink(file);
    // Once a crashed server's folder is swept away, another user could take its name.
    if (!Files.getOwner(socket).equals(Files.getOwner(file, LinkOption.NOFOLLOW_LINKS))) {
      throw new IOException(socket + " belongs to another user.");
    }
    return SocketChannel.open(UnixDomainSocketAddress.of(socket));
  }

  /** Whether its server was killed. */
  boolean isDead() throws IOException {
    try {
      connect().close();
      return false;
    } catch (SocketException | NoSuchFileException e) {
      return exists();
    }
  }

  /** Removes what a killed server left behind. */
  void clear() throws IOException {
    Path socket = Files.readSymbolicLink(file);
    Files.delete(file);
    if (Files.deleteIfExists(socket)) {
      Files.delete(socket.getParent());
    }
  }
}
