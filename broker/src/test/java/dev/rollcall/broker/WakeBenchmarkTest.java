package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Prints what a broadcast and a request cost while every agent waits, at two sizes in turn. */
@Tag("bench")
class WakeBenchmarkTest {
  private static final int ROUNDS = 21;
  private static final int QUIET_A_ROUND = 10;

  @RegisterExtension final TestBroker small = new TestBroker();
  @RegisterExtension final TestBroker large = new TestBroker();
  private final Map<String, List<Double>> times = new TreeMap<>();

  private record Team(TestBroker broker, Shop shop, Shop.Agent sender, List<Shop.Agent> readers) {
    static Team of(TestBroker broker, Path file, int size) {
      broker.settings.database(file);
      Shop shop = new Shop(broker).create("");
      return new Team(
          broker,
          shop,
          shop.join(shop.alice, "sender"),
          IntStream.range(0, size).mapToObj(i -> shop.join(shop.alice, "agent" + i)).toList());
    }

    String signed(boolean urgent) {
      return Json.string(
          new SignedBroadcast(
                  Envelope.newId(),
                  "shop",
                  "sender",
                  shop.alice.pubkey(),
                  broker.clock.millis(),
                  urgent,
                  false,
                  null,
                  "Main is broken.",
                  "",
                  "")
              .signedBy(shop.alice));
    }
  }

  @Test
  void aHundredAgentsAndAThousand(@TempDir Path folder) {
    List<Team> teams =
        List.of(
            Team.of(small, folder.resolve("small.db"), 100),
            Team.of(large, folder.resolve("large.db"), 1000));
    for (int round = 0; round < ROUNDS; round++) {
      teams.forEach(this::round);
    }
    times.forEach(
        (name, ms) ->
            System.out.printf(
                "%-48s %7.2f ms%n", name, ms.stream().sorted().toList().get(ms.size() / 2)));
  }

  private void round(Team team) {
    park(team);
    for (int i = 0; i < QUIET_A_ROUND; i++) {
      note("quiet, until its sender hears", team, post(team, false));
    }
    long began = post(team, true);
    note("urgent, until its sender hears", team, began);
    hear(team, "urgent", "mail", began);

    park(team);
    began = System.nanoTime();
    team.sender.post("cap:work");
    hear(team, "a request", "request", began);
  }

  private static void park(Team team) {
    long latest = team.shop.get("").get("seq").asLong();
    team.readers.forEach(
        reader -> reader.wire().start("/api/wait", "{'as':'waiting','after':%d}", latest));
    Awaitility.await()
        .until(() -> team.shop.stateOf(team.readers.get(team.readers.size() - 1)).equals("idle"));
    team.shop.get("");
  }

  private void hear(Team team, String what, String reason, long began) {
    team.readers.forEach(reader -> assertThat(reader.wire().read().body()).contains(reason));
    note(what + ", until all have heard", team, began);
    team.readers.forEach(reader -> reader.wire().start("/api/presence", "{'status':'active'}"));
    team.readers.forEach(reader -> reader.wire().read().expect(204));
  }

  /** Returns when the call began. */
  private static long post(Team team, boolean urgent) {
    String body = team.signed(urgent);
    long began = System.nanoTime();
    team.sender.wire().post("/api/broadcasts", "%s", body).expect(200);
    return began;
  }

  private void note(String what, Team team, long began) {
    double ms = (System.nanoTime() - began) / 1e6;
    times
        .computeIfAbsent(
            "%s, %4d readers".formatted(what, team.readers.size()), first -> new ArrayList<>())
        .add(ms);
  }
}
