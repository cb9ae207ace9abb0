package dev.rollcall.client.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.internal.projects.BrokerPoll;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A project's events as they happen, in order and without gaps, through restarts of the broker. */
public final class Watch implements AutoCloseable {
  // A broker that ends each stream at once must not be asked in a tight loop.
  private static final long RESUME_MS = 200;

  private final BrokerPoll poll;
  private final Consumer<Event> reader;
  private long seq;
  private String type = "";

  Watch(
      BrokerPoll poll,
      String project,
      long since,
      Consumer<Event> reader,
      BiConsumer<Relay.Call, Consumer<String>> stream) {
    this.seq = since;
    this.reader = reader;
    this.poll = poll;
    poll.start(
        "watch",
        () -> {
          stream.accept(
              Relay.Call.get("/api/projects/" + project + "/events?since=" + seq).heldAs(poll.name),
              this::read);
          return RESUME_MS;
        });
  }

  /**
   * Completes when it is closed, or fails with what ended it, be that the reader's own exception.
   */
  public CompletableFuture<Void> ended() {
    return poll.ended().copy();
  }

  @Override
  public void close() {
    poll.close();
  }

  private void read(String line) {
    if (line.startsWith("event: ")) {
      type = line.substring("event: ".length());
    } else if (line.startsWith("data: ")) {
      byte[] data = line.substring("data: ".length()).getBytes(UTF_8);
      if (type.equals(Event.ERROR)) {
        throw RollcallException.fromProblem(Json.parse(data));
      }
      Event event = Json.parse(data, Event.class);
      reader.accept(event);
      seq = event.seq();
    }
  }
}
