package dev.rollcall.tools.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Hex;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.Waker;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The server's end of a {@link Link}: a socket in a folder that only its user can enter. */
public final class HookServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HookServer.class);

  private final Context context;
  private final HookEvents events;
  private final Executor threads;

  // Guarded by this.
  private final Set<Link> links = new HashSet<>();
  private Listener listener;

  private record Listener(Path socket, ServerSocketChannel channel) {
    void close() throws IOException {
      channel.close();
      Files.deleteIfExists(socket);
      Files.deleteIfExists(socket.getParent());
    }
  }

  private HookServer(Context context, HookEvents events, Executor threads) throws IOException {
    this.context = context;
    this.events = events;
    this.threads = threads;
    listener = listen();
  }

  /** Answers to this name from now on. */
  public static HookServer open(Context context, HookEvents events, Executor threads, String name)
      throws IOException {
    HookServer server = new HookServer(context, events, threads);
    if (events.host().holdsMany()) {
      // A terminal may know no other name than its conversation's id.
      events.conversations().onOpen(server::alias);
    }
    server.publish(Link.named(context, name));
    threads.execute(server::sweep);
    return server;
  }

  private void alias(String name) {
    try {
      publish(Link.named(context, name));
    } catch (IOException e) {
      LOG.warn("Mail cannot wake {}: {}", name, e.toString());
    }
  }

  /** Systems sweep their temporary folder, and people their cache, under a session of any age. */
  public synchronized void restore() {
    try {
      List<Link> ours = new ArrayList<>();
      boolean swept = !Files.exists(listener.socket());
      for (Link link : links) {
        if (!link.exists() || (swept && link.leadsTo(listener.socket()))) {
          ours.add(link);
        }
      }
      if (swept) {
        listener.close();
        listener = listen();
      }
      for (Link link : ours) {
        publish(link);
      }
    } catch (IOException e) {
      LOG.debug("Hooks cannot reach this server yet", e);
    }
  }

  private Listener listen() throws IOException {
    Path socket = Files.createTempDirectory("rollcall-link").resolve("socket");
    ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    channel.bind(UnixDomainSocketAddress.of(socket));
    threads.execute(() -> accept(channel));
    return new Listener(socket, channel);
  }

  private synchronized void publish(Link link) throws IOException {
    Path draft = Files.createDirectories(Link.folder(context)).resolve("." + Hex.random(8));
    Files.createSymbolicLink(draft, listener.socket());
    Files.move(draft, link.file(), StandardCopyOption.ATOMIC_MOVE);
    links.add(link);
  }

  @Override
  public synchronized void close() throws IOException {
    for (Link link : links) {
      if (link.leadsTo(listener.socket())) {
        Files.deleteIfExists(link.file());
      }
    }
    listener.close();
  }

  private void accept(ServerSocketChannel channel) {
    try {
      while (true) {
        SocketChannel caller = channel.accept();
        threads.execute(() -> serve(caller));
      }
    } catch (IOException e) {
      LOG.debug("The link closed", e);
    }
  }

  private void serve(SocketChannel caller) {
    try (caller) {
      InputStream in = Channels.newInputStream(caller);
      String verb = new String(in.readNBytes(Link.REPORT.length()), UTF_8);
      HostEvent event = events.read(HookFormat.read(in));
      if (verb.equals(Link.ATTEND)) {
        attend(event.conversation(), caller, in);
      } else {
        answer(event, caller);
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("A hook went unanswered", e);
    }
  }

  private void answer(HostEvent event, SocketChannel caller) {
    HookAnswer answer = events.answer(event);
    try {
      write(caller, events.host().output(event, answer));
    } catch (IOException gaveUp) {
      if (answer.forAgent() != null) {
        events
            .conversations()
            .report(new HostEvent(HostEvent.Kind.NOTICE_MISSED, event.conversation()));
      }
    }
  }

  private void attend(String id, SocketChannel caller, InputStream in) throws IOException {
    Waker linkWaker =
        new Waker() {
          @Override
          public void wake(String notice) throws IOException {
            write(caller, notice);
          }

          @Override
          public void dismiss() {
            try {
              caller.close();
            } catch (IOException e) {
              LOG.debug("The caller had gone", e);
            }
          }
        };
    Runnable leave = events.conversations().attend(id, linkWaker);
    try {
      in.transferTo(OutputStream.nullOutputStream());
    } finally {
      leave.run();
    }
  }

  private static void write(SocketChannel caller, String line) throws IOException {
    caller.write(ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
  }

  private void sweep() {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(Link.folder(context), "[!.]*")) {
      for (Path file : files) {
        Link link = new Link(file);
        if (link.isDead()) {
          link.clear();
        }
      }
    } catch (IOException e) {
      LOG.debug("Old links stay", e);
    }
  }
}
