package dev.rollcall.tools.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.client.Home;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Session;
import dev.rollcall.protocol.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A broker, and Bob's agent on it: the other side for a test of agent hosts. Register it in place
 * of its sandbox, which it ends too.
 */
public final class Correspondent implements BeforeEachCallback, AfterEachCallback {
  private final List<Message> received = new CopyOnWriteArrayList<>();
  private final Sandbox sandbox;
  private Rollcall bob;

  public Correspondent(Sandbox sandbox) {
    this.sandbox = sandbox;
  }

  @Override
  public void beforeEach(ExtensionContext test) {
    sandbox.startBroker();
    bob =
        Rollcall.builder()
            .home(Home.from(sandbox.user("bob").env()))
            .session("bobs-agent")
            .clock(sandbox.clock())
            .onMessage(received::add)
            .start();
  }

  @Override
  public void afterEach(ExtensionContext test) throws Exception {
    bob.close();
    sandbox.afterEach(test);
  }

  /** Someone who is Bob's peer, as he is theirs. */
  public User peer(String name) {
    User user = sandbox.user(name);
    user.pairWith(sandbox.user("bob"));
    return user;
  }

  public Rollcall client() {
    return bob;
  }

  public List<Message> received() {
    return received;
  }

  /** The sessions that Bob sees of a peer. */
  public List<Session> sessionsOf(String peer) {
    return bob.discover().identities().stream()
        .filter(identity -> peer.equals(identity.peer()))
        .flatMap(identity -> identity.sessions().stream())
        .toList();
  }

  public void awaitSessions(String peer, String... ids) {
    eventually(
        () ->
            assertThat(sessionsOf(peer))
                .extracting(Session::sessionId)
                .containsExactlyInAnyOrder(ids));
  }

  /** Sends text, waits until the recipient has stored it, and returns its id. */
  public String deliver(String to, String text) {
    String id = bob.send(to, text).id();
    eventually(() -> assertThat(status(id)).isIn(Status.DELIVERED, Status.READ));
    return id;
  }

  public Status status(String id) {
    return bob.status(id).status();
  }

  public static void eventually(ThrowingRunnable assertion) {
    await().atMost(Running.PATIENCE).pollInterval(Duration.ofMillis(10)).untilAsserted(assertion);
  }
}
