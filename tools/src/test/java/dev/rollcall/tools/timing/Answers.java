package dev.rollcall.tools.timing;

import dev.rollcall.client.Attention;
import dev.rollcall.client.Draft;
import dev.rollcall.client.Message;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Question;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.testing.Running;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.awaitility.Awaitility;

/** Answers the questions that steps ask. It looks for one every 10 ms. */
final class Answers {
  static final String QUESTION = "Deploy?";

  private Answers() {}

  /** Runs what asks {@code human}, the session {@code oracle} or the site's own capability. */
  static Script.Action given(String target, Script.Action asking) {
    return site -> {
      FutureTask<Site> asked =
          new FutureTask<>(
              () -> {
                asking.on(site);
                return site;
              });
      new Thread(asked).start();
      try (Rollcall oracle = site.session("oracle").open()) {
        Awaitility.await()
            .atMost(Running.PATIENCE)
            .pollInterval(Duration.ofMillis(10))
            .until(() -> asked.isDone() || answer(site, oracle, target));
      }
      asked.get();
    };
  }

  /** Returns whether the question was open. */
  static boolean asThePerson(Site site) {
    Optional<Attention> question =
        site.person.stored().stream().filter(item -> item.text().equals(QUESTION)).findAny();
    question.ifPresent(item -> site.person.answer(item.id(), "Yes"));
    return question.isPresent();
  }

  private static boolean answer(Site site, Rollcall oracle, String target) throws IOException {
    if (target.equals(Question.HUMAN)) {
      return asThePerson(site);
    }
    if (target.equals(Site.OWN_TARGET)) {
      List<WorkRequest> open = site.agent.offers(1);
      open.forEach(request -> site.agent.complete(site.agent.claim(request.id()).id(), "Yes"));
      return !open.isEmpty();
    }
    oracle.fetch();
    List<Message> questions = new ArrayList<>();
    oracle.receive(questions::add);
    questions.removeIf(message -> !message.question());
    questions.forEach(it -> oracle.send(new Draft(it.sender(), "Yes", null, it.id(), null)));
    return !questions.isEmpty();
  }
}
