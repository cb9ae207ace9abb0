package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Kills the broker and both sides' processes at random moments, under load. */
class CrashIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Workload load = new Workload();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");

  private final Set<String> stored = ConcurrentHashMap.newKeySet();
  private final List<String> printed = new ArrayList<>();

  private RelayUrl url;
  private Running broker;

  @Test
  @Tag("slow")
  void killsLoseNothing() {
    survive(8);
  }

  @Test
  @Tag("soak")
  void twoHundredKillsLoseNothing() {
    survive(200);
  }

  private void survive(int kills) {
    alice.pairWith(bob);
    startBroker(0);
    Running reader = bob.listen("api", "--json");
    Running forwarder = alice.listen("web");
    BareMail bare = new BareMail(url);
    Rollcall library = session();
    load.repeat(bare::send);
    load.repeat(bare::receive);
    load.repeat(() -> stored.add(library.send("bob#api", "load").id()));

    int readerKills = 0;
    for (int kill = 0; kill < kills; kill++) {
      load.awaitProgress(bare::acceptedCount);
      switch (kill % 4) {
        case 0, 2 -> {
          broker.kill();
          startBroker(url.port());
        }
        case 1 -> {
          Running current = reader;
          load.awaitProgress(() -> current.out().length());
          reader.kill();
          collect(reader);
          readerKills++;
          reader = bob.as("api").start("listen", "--json");
        }
        default -> {
          load.awaitProgress(stored::size);
          forwarder.kill();
          forwarder = alice.as("web").start("listen");
        }
      }
    }
    load.finish();
    library.close();
    try (Rollcall sender = session()) {
      await().atMost(Duration.ofMinutes(5)).until(() -> sender.undelivered().isEmpty());
    }
    reader.stop();
    collect(reader);

    bare.assertNothingLost();
    assertThat(new HashSet<>(printed)).isEqualTo(stored);
    assertThat(printed.size() - stored.size())
        .as("only a handover that is cut short repeats")
        .isLessThanOrEqualTo(readerKills);
    System.out.printf(
        "%d kills: %d sealed messages, %d repeated; %d bare ones%n",
        kills, stored.size(), printed.size() - stored.size(), bare.acceptedCount());
  }

  private void collect(Running reader) {
    String out = reader.out();
    out.substring(0, out.lastIndexOf('\n') + 1)
        .lines()
        .map(Json::parse)
        .filter(line -> line.get("kind").asText().equals("text"))
        .forEach(line -> printed.add(line.get("id").asText()));
  }

  private Rollcall session() {
    return Rollcall.builder().home(Home.at(alice.home())).relay(url.toString()).open();
  }

  private void startBroker(int port) {
    broker =
        sandbox
            .user("server")
            .start(
                "broker",
                "--json",
                "--db",
                "relay.db",
                "--queue-cap",
                "1000000",
                "--listen",
                "127.0.0.1:" + port)
            .awaitOut("}");
    url = RelayUrl.parse(Json.parse(broker.out()).get("url").asText());
    sandbox.useRelay(url);
  }
}
