package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.WorkRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Posts one request after another, and has all the rivals claim each at the same moment. */
final class ClaimRace {
  private final Agent asker;
  private final List<Agent> rivals;
  private final Map<String, String> winners = new ConcurrentHashMap<>();

  ClaimRace(Agent asker, List<Agent> rivals) {
    this.asker = asker;
    this.rivals = rivals;
  }

  void runOne() {
    String id = Envelope.newId();
    Outages.through(() -> asker.post("cap:race", "First come", Duration.ofHours(1), id));
    List<CompletableFuture<Boolean>> claims =
        rivals.stream()
            .map(
                rival ->
                    CompletableFuture.supplyAsync(
                        () -> wins(rival, id), task -> new Thread(task).start()))
            .toList();
    List<Agent> holders =
        IntStream.range(0, rivals.size())
            .filter(i -> claims.get(i).join())
            .mapToObj(rivals::get)
            .toList();
    assertThat(holders).as("the holders of %s", id).hasSize(1);
    WorkRequest done = Outages.through(() -> holders.get(0).complete(id, "mine"));
    winners.put(id, done.holder());
  }

  long finished() {
    return winners.size();
  }

  /** What the rivals were told is what the broker kept, and what it logged, once each. */
  void assertRecordedIn(List<Event> log) {
    assertThat(Outages.through(() -> asker.requests(null)))
        .hasSize(winners.size())
        .allMatch(
            kept ->
                kept.state() == WorkRequest.State.DONE
                    && kept.holder().equals(winners.get(kept.id())));
    assertThat(
            log.stream()
                .filter(event -> event.type().equals("request_claimed"))
                .collect(Collectors.toMap(Event::request, Event::agent)))
        .isEqualTo(winners);
    assertThat(Set.copyOf(winners.values())).as("it was a race").hasSizeGreaterThan(1);
  }

  private static boolean wins(Agent rival, String id) {
    try {
      Outages.through(() -> rival.claim(id));
      return true;
    } catch (RollcallException e) {
      assertThat(e.code()).as(e.getMessage()).isEqualTo(ErrorCode.ALREADY_CLAIMED);
      return false;
    }
  }
}
