package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.session.SessionBuilder;
import dev.rollcall.client.testing.MovableClock;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real broker, and the paired homes of alice and bob, on a clock that the test moves. */
final class World implements AfterEachCallback {
  final MovableClock clock = new MovableClock();
  final Path folder = scratch();
  final HomeFolder alice = home("alice");
  final HomeFolder bob = home("bob");

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  final TestRelay relay = newRelay();

  World() {
    alice.peers().add("bob", bob.pubkey());
    bob.peers().add("alice", alice.pubkey());
  }

  HomeFolder home(String name) {
    HomeFolder home = (HomeFolder) Home.at(folder.resolve(name));
    home.rename(name);
    return home;
  }

  TestRelay newRelay() {
    return closeLater(new TestRelay(clock));
  }

  SessionBuilder builder(HomeFolder home, String session) {
    return new SessionBuilder().home(home).session(session).clock(clock).relay(relay.url());
  }

  Rollcall open(HomeFolder home, String session) {
    return closeLater(builder(home, session).open());
  }

  Rollcall start(RollcallBuilder builder) {
    Rollcall started = closeLater(builder.start());
    await().until(() -> listed(started).containsKey(started.address()));
    return started;
  }

  Rollcall start(HomeFolder home, String session, Collection<Message> received) {
    return start(builder(home, session).onMessage(received::add));
  }

  /** The relay's routes without the client's checks, as this home's key. */
  Relay raw(HomeFolder home) {
    return closeLater(relay.connect(home));
  }

  /** Lists a session that no process stands behind, as after a kill. */
  void list(HomeFolder home, String session) {
    Address address = new Address(home.pubkey(), session);
    raw(home)
        .announce(
            new Announcement(address, home.name(), "/", "", "", clock.millis(), null, null, false)
                .sign(home.key()));
  }

  Envelope envelope(HomeFolder from, HomeFolder to, String session, Content content) {
    return Envelope.seal(
        new Address(from.pubkey(), "raw"),
        new Address(to.pubkey(), session),
        content,
        clock.millis(),
        Limits.DEFAULT_TTL_MS);
  }

  void post(HomeFolder from, HomeFolder to, String session, Content content) {
    Envelope envelope = envelope(from, to, session, content);
    post(envelope.to(), envelope.sign(from.key()));
  }

  void post(Address to, String payload) {
    relay.post(alice, to, payload);
  }

  List<String> queued(HomeFolder home, String session) {
    return raw(home).recv(new Address(home.pubkey(), session), null, 0).payloads();
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  /** What the {@code inbox} command does. */
  static List<Message> inbox(Rollcall session) {
    session.fetch();
    List<Message> messages = new ArrayList<>();
    try {
      session.receive(messages::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    session.sync();
    return messages;
  }

  static List<String> texts(Collection<Message> messages) {
    return messages.stream().map(Message::text).toList();
  }

  static Status status(Rollcall sender, Sent sent) {
    sender.sync();
    return sender.status(sent.id()).status();
  }

  static Map<Address, Session> listed(Rollcall asker) {
    Map<Address, Session> sessions = new HashMap<>();
    for (Identity identity : asker.discover().identities()) {
      identity
          .sessions()
          .forEach(
              session ->
                  sessions.put(new Address(identity.pubkey(), session.sessionId()), session));
    }
    return sessions;
  }

  static org.awaitility.core.ConditionFactory await() {
    return org.awaitility.Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60));
  }

  static void assertFails(ErrorCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(
            RollcallException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code));
  }

  @Override
  public void afterEach(ExtensionContext test) throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
    org.assertj.core.util.Files.delete(folder.toFile());
    await()
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(
                        thread -> thread.getName().matches("rollcall-(poll|heartbeat|handler)")));
  }

  private static Path scratch() {
    try {
      return Files.createTempDirectory("rollcall-client");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
