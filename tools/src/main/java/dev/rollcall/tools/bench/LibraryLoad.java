package dev.rollcall.tools.bench;

import dev.rollcall.client.Home;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.RollcallBuilder;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Mail as agents send it: sealed, signed, on disk at both ends, and receipted. */
final class LibraryLoad implements Load {
  private final Path scratch;
  private final Meter meter;
  private final int senders;
  private final Window window;
  private final List<RollcallBuilder> sessions = new ArrayList<>();
  private final Rollcall sender;
  private final Rollcall receiver;

  LibraryLoad(
      Context context, Invite access, Path scratch, Meter meter, int senders, int inFlight) {
    this.scratch = scratch;
    this.meter = meter;
    this.senders = senders;
    window = new Window(inFlight);
    sender = session(context, access, "sender").start();
    receiver = session(context, access, "receiver").onMessage(this::arrived).start();
    sender.home().peers().add("receiver", receiver.address().pubkey());
    receiver.home().peers().add("sender", sender.address().pubkey());
  }

  @Override
  public List<Runnable> steps() {
    return Collections.nCopies(senders, this::send);
  }

  @Override
  public void close() throws IOException {
    receiver.close();
    sender.close();
    // The receiver's last mail makes receipts, which the sender then takes.
    for (RollcallBuilder session : List.of(sessions.get(1), sessions.get(0))) {
      try (Rollcall last = session.open()) {
        last.fetch();
      }
    }
    Folders.delete(scratch);
  }

  private void send() {
    if (window.enter(1)) {
      Sent sent = sender.send("receiver#bench", meter.text());
      if (sent.status() != Status.BUS_ACCEPTED) {
        throw ErrorCode.RELAY_REFUSED.because("The relay did not take a message: " + sent.reason());
      }
    }
  }

  private void arrived(Message message) {
    if (message.kind() == Message.Kind.TEXT) {
      meter.arrived(message.text());
      window.leave(1);
    }
  }

  private RollcallBuilder session(Context context, Invite access, String name) {
    Map<String, String> env = new HashMap<>(context.env());
    env.put("ROLLCALL_HOME", scratch.resolve(name).toString());
    Home home = Home.from(env);
    home.rename("bench-" + name);
    RollcallBuilder session =
        Rollcall.builder()
            .home(home)
            .relay(access)
            .session("bench")
            .summary("rollcall bench")
            .clock(context.clock());
    sessions.add(session);
    return session;
  }
}
