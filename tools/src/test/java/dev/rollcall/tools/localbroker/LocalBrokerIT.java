package dev.rollcall.tools.localbroker;

import static dev.rollcall.tools.localbroker.LocalBrokerRig.contextOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.tools.localbroker.LocalBroker.Need;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LocalBrokerIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User user = sandbox.user("ada").with("ROLLCALL_URL", null);
  private final LocalBrokerFiles files = LocalBrokerFiles.of(contextOf(user));
  private final int port = Sandbox.freePort();
  private final LocalBroker broker =
      new LocalBroker(contextOf(user), Checkout.shared().launcher(), port);

  @AfterEach
  void stop() {
    broker.stop();
  }

  @Test
  void agentsThatRaceStartOneWhichACommandBringsBackWithItsMail() throws Exception {
    Callable<Long> agent =
        () -> {
          broker.startIfNeeded(Need.AGENT);
          return files.runningPid();
        };
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<Long>> seen = threads.invokeAll(Collections.nCopies(4, agent));
    threads.shutdown();
    long pid = files.runningPid();
    assertThat(seen).extracting(Future::get).containsOnly(pid);
    assertThat(ProcessHandle.current().descendants()).noneMatch(child -> child.pid() == pid);
    User client = user.with("ROLLCALL_URL", "http://127.0.0.1:" + port);
    client.ok("send", "self#later", "still here");
    assertThat(Files.readAllLines(files.log())).singleElement().asString().contains("Listening");

    ProcessHandle.of(pid).orElseThrow().destroyForcibly();
    await().atMost(Running.PATIENCE).until(() -> files.runningPid() == 0);
    broker.startIfNeeded(Need.RELAY);
    assertThat(client.as("later").ok("inbox").out()).contains("still here");

    broker.stop();
    broker.startIfNeeded(Need.AGENT);
    assertThat(files.runningPid()).isZero();
  }

  @Test
  void theServerAsksBeforeItStartsButHelpDoesNot() {
    files.allow();
    User elsewhere = user.with("ROLLCALL_URL", sandbox.unreachableUrl());
    elsewhere.ok("mcp", "--help");
    assertThat(files.isAllowed()).isTrue();
    elsewhere.ok("mcp");
    assertThat(files.isAllowed()).isFalse();
  }
}
