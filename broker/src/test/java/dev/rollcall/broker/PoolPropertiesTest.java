package dev.rollcall.broker;

import static dev.rollcall.protocol.projects.ProjectLimits.CLAIM_MS;
import static dev.rollcall.protocol.projects.ProjectLimits.DEFAULT_TTL_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random calls, restarts and leaps of time, against a model with one holder for each request. */
class PoolPropertiesTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private final Map<String, Modelled> model = new LinkedHashMap<>();

  private static final class Modelled {
    String state = "open";
    String holder;
    long claimEnds;
    long expires;

    void age(long now) {
      if (state.equals("claimed") && now >= claimEnds) {
        become("open", null);
      }
      if (state.equals("open") && now >= expires) {
        become("expired", null);
      }
    }

    /** Returns whether the broker must accept the call. */
    boolean apply(String verb, String agent, long now) {
      boolean holds = state.equals("claimed") && agent.equals(holder);
      if ((verb.equals("claim") && state.equals("open")) || (verb.equals("renew") && holds)) {
        claimEnds = now + CLAIM_MS;
        return become("claimed", agent);
      }
      return switch (verb) {
        case "claim" -> holds;
        case "release" -> holds && become("open", null);
        case "complete" -> agent.equals(holder) && become("done", agent);
        case "cancel" ->
            List.of("open", "claimed", "cancelled").contains(state) && become("cancelled", null);
        default -> false;
      };
    }

    private boolean become(String next, String nextHolder) {
      state = next;
      holder = nextHolder;
      return true;
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void everyRequestHasOneHolderAtATimeAndNoneIsLost(long seed, @TempDir Path folder) {
    Random random = new Random(seed);
    broker.settings.database(folder.resolve("relay.db"));
    shop.create("");
    List<String> verbs =
        List.of(
            "claim",
            "claim",
            "claim",
            "claim",
            "renew",
            "renew",
            "release",
            "complete",
            "complete",
            "cancel");
    long[] leaps = {1, CLAIM_MS / 2, CLAIM_MS / 2 - 1, CLAIM_MS - 1, CLAIM_MS};
    for (int step = 0; step < 150; step++) {
      Shop.Agent agent = shop.join(shop.alice, "agent" + random.nextInt(3));
      int dice = random.nextInt(100);
      if (model.isEmpty() || dice < 15) {
        model.computeIfAbsent(agent.post("cap:work"), id -> new Modelled()).expires =
            broker.clock.millis() + DEFAULT_TTL_MS;
      } else if (dice < 30) {
        shop.pass(step / 10 == 9 ? DEFAULT_TTL_MS / 3 : leaps[random.nextInt(leaps.length)]);
      } else if (dice < 32) {
        shop.restart();
      } else {
        List<String> ids = List.copyOf(model.keySet());
        String id = ids.get(ids.size() - 1 - random.nextInt(Math.min(3, ids.size())));
        String verb = verbs.get(random.nextInt(verbs.size()));
        assertThat(agent.move(verb, id).status() == 200)
            .as("step %d: %s", step, verb)
            .isEqualTo(model.get(id).apply(verb, agent.name, broker.clock.millis()));
      }
      requireAgreement(step);
    }
  }

  private void requireAgreement(int step) {
    model.values().forEach(request -> request.age(broker.clock.millis()));
    assertThat(
            shop.get("/requests")
                .get("requests")
                .valueStream()
                .map(
                    it ->
                        it.get("id").asText()
                            + it.get("state").asText()
                            + it.get("holder").textValue()))
        .as("step %d", step)
        .containsExactlyElementsOf(
            model.entrySet().stream()
                .map(it -> it.getKey() + it.getValue().state + it.getValue().holder)
                .toList());
  }
}
