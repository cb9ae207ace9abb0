package dev.rollcall.tools.proof;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Passes connections on to a port of this machine, and keeps every byte, both ways. */
final class Wiretap implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<ByteArrayOutputStream> streams = new CopyOnWriteArrayList<>();

  Wiretap() throws IOException {}

  String url() {
    return "http://127.0.0.1:" + server.getLocalPort();
  }

  void passTo(int port) {
    inBackground(
        () -> {
          while (!server.isClosed()) {
            Socket client = server.accept();
            Socket broker = new Socket(server.getInetAddress(), port);
            inBackground(() -> copy(client, broker));
            inBackground(() -> copy(broker, client));
          }
        });
  }

  String traffic() {
    return streams.stream()
        .map(bytes -> bytes.toString(StandardCharsets.ISO_8859_1))
        .collect(Collectors.joining("\n"));
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private void copy(Socket from, Socket to) throws IOException {
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    streams.add(kept);
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[16_384];
      for (int read; (read = from.getInputStream().read(buffer)) > 0; ) {
        kept.write(buffer, 0, read);
        to.getOutputStream().write(buffer, 0, read);
      }
    }
  }

  private interface Work {
    void run() throws IOException;
  }

  private static void inBackground(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException closed) {
                // That is how every connection, and the tap itself, ends.
              }
            },
            "wiretap");
    thread.setDaemon(true);
    thread.start();
  }
}
