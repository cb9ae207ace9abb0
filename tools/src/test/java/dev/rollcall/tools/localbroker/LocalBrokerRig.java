package dev.rollcall.tools.localbroker;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;

/** Lets a test give the local broker a port that is not the default one. */
final class LocalBrokerRig {
  private LocalBrokerRig() {}

  static Context contextOf(User user) {
    return new Context(
        user.env(),
        user.folder(),
        InstantSource.system(),
        InputStream.nullInputStream(),
        OutputStream.nullOutputStream(),
        System.err,
        CompletableFuture::new,
        false);
  }

  static ServerSocket listenOn(int port) throws IOException {
    return new ServerSocket(port, 50, InetAddress.getLoopbackAddress());
  }
}
